//! What a register is, and the macros that declare one. Its tag comes from [`table`](super::table).

pub type Tag = u8;

/// Gives a register its tag. Never implement it by hand: add a row to the table.
#[diagnostic::on_unimplemented(message = "`{Self}` has no row in protocol/src/board/table.rs")]
pub trait Listed {
    const LISTED_TAG: Tag;
}

/// A typed view of one register.
pub trait Register: Listed + Sized {
    const TAG: Tag = Self::LISTED_TAG;

    /// Never empty, since an empty value means "not set".
    fn encode(&self) -> Vec<u8>;

    fn decode(value: &[u8]) -> Option<Self>;
}

/// Tags a register of a board's own records. Only relays write those, so they are not in the table.
#[doc(hidden)]
#[macro_export]
macro_rules! record_tag {
    ($name:ty) => {};
    ($name:ty = $tag:literal) => {
        const _: () = assert!($tag >= 128, "tags under 128 are given in board/table.rs");
        impl $crate::board::Listed for $name {
            const LISTED_TAG: $crate::board::Tag = $tag;
        }
    };
}

/// A register whose value is its type in MessagePack. Values that fail `valid` read as not set.
#[doc(hidden)]
#[macro_export]
macro_rules! packed_register {
    ($name:ty $(= $tag:literal)? $(, valid: $valid:expr)?) => {
        $crate::record_tag!($name $(= $tag)?);
        impl $crate::board::Register for $name {
            fn encode(&self) -> Vec<u8> {
                $crate::wire::encode(self)
            }

            fn decode(value: &[u8]) -> Option<Self> {
                $crate::wire::decode::<Self>(value).ok() $(.filter($valid))?
            }
        }
    };
}

/// A register that holds one of a few numbered choices. An unknown number reads as not set.
macro_rules! choice_register {
    ($(#[$meta:meta])* $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $number:literal),* $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$variant_meta])* $variant = $number),* }

        impl $crate::board::Register for $name {
            fn encode(&self) -> Vec<u8> {
                vec![*self as u8]
            }

            fn decode(value: &[u8]) -> Option<Self> {
                match value {
                    $([$number] => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

/// A register that is either set or not.
#[doc(hidden)]
#[macro_export]
macro_rules! flag_register {
    ($(#[$meta:meta])* $name:ident $(= $tag:literal)?) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name;
        $crate::record_tag!($name $(= $tag)?);

        impl $crate::board::Register for $name {
            fn encode(&self) -> Vec<u8> {
                vec![1]
            }

            fn decode(_: &[u8]) -> Option<Self> {
                Some(Self)
            }
        }
    };
}
pub(crate) use choice_register;
pub use {flag_register, packed_register};
