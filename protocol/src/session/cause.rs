//! Why a relay refuses, where the refusal alone doesn't say.
//!
//! A cause travels as a code with its details, beside its English. So a page can say it in another
//! language, and one that doesn't know the code still has something to show.

use crate::wire::tagged_enum;
use std::fmt;

/// Declares each cause with its tag, its details and its English.
macro_rules! causes {
    ($($tag:literal => $name:ident $({ $($field:ident: $type:ty),* })? = $english:literal,)*) => {
        tagged_enum! {
            #[derive(Clone, Debug, PartialEq, Eq)]
            pub enum Cause { $($tag => $name $({ $($field: $type),* })?),* }
        }

        impl Cause {
            /// Its name and its details by name, for wording it in another language.
            pub fn parts(&self) -> Option<(&'static str, Vec<(&'static str, String)>)> {
                match self {
                    $(Self::$name $({ $($field),* })? => {
                        Some((stringify!($name), vec![$($((stringify!($field), $field.to_string())),*)?]))
                    })*
                    Self::Unknown => None,
                }
            }

            /// One of each, with which to check a catalogue.
            pub fn examples() -> Vec<Self> {
                vec![$(Self::$name $({ $($field: "1234".parse().expect("text or a number")),* })?),*]
            }
        }

        impl fmt::Display for Cause {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                match self {
                    $(Self::$name $({ $($field),* })? => write!(f, $english $($(, $field = $field)*)?),)*
                    Self::Unknown => f.write_str("The relay gave a reason that this version doesn't know."),
                }
            }
        }
    };
}

causes! {
    1 => Starting = "The relay has just started, and is looking for its cluster.",
    2 => Stopping = "The relay is stopping.",
    3 => CatchingUp = "The relay is catching up with its cluster.",
    4 => CutOff = "The relay lacks changes that it cannot fetch from its cluster.",
    5 => NoKeeper = "This relay has no disk, and no keeper is in reach to save to.",
    6 => Damaged = "The relay has found damage in its data.",
    7 => Mended = "The relay has just mended its data.",
    8 => AnotherCanSave = "The relay cannot save, and another in its cluster can.",
    9 => CannotSave { error: String } = "The relay cannot save: {error}.",
    10 => CannotRead { error: String } = "The relay cannot read its data: {error}.",
    11 => BehindWithSaving = "The relay is behind with saving.",
    12 => LinkNotYetKnown = "The relay is asking the rest of its cluster about this link.",
    13 => SlowToSave = "The relay is slow to save.",
    14 => ImageNotHereYet = "This relay may not have that image yet.",
    15 => DiskTooFull { needed: String, room: String } = "That needs {needed} on the relay's disk, which has {room}. Make room first.",

    20 => Malformed { error: String } = "The page sent {error}.",
    21 => NotBinary = "Messages must be binary.",
    22 => NoHello = "The page spoke before it said hello.",
    23 => SecondHello = "The page said hello twice.",
    24 => TooManyRegions = "The page watches too many regions.",
    25 => TooManyRequests = "The page asked for more than it has read.",
    26 => SlowReader = "The connection fell too far behind.",
    27 => Reconnected = "The page has connected again.",
    28 => MalformedReply { error: String } = "The relay sent {error}.",
    29 => MessageTooLarge { limit: usize } = "A message is over the limit of {limit} bytes.",

    40 => StillSaving = "Your earlier changes are still being saved.",
    41 => EditTooLarge { size: usize, limit: usize } = "An edit of {size} bytes is over the limit of {limit}.",
    42 => ObjectTooLarge = "The object would grow too large.",
    43 => BoardTooLarge { limit: u64 } = "The board has reached this relay's limit of {limit} bytes.",
    44 => ReservedRegister = "The edit writes something that only a relay may.",
    45 => LockedByOwner = "The board's owner has locked that slide. Only an owner can change it.",
    46 => PaperNeedsEditLink = "The paper was not changed. That takes the edit link, while the board is not read-only.",

    60 => TitleNeedsEditLink = "The title was not changed. That takes the edit link.",
    61 => TitleIsReadOnly = "The title was not changed. The board is read-only for now.",
    62 => NeedsOwner = "Only an owner can do that.",
    63 => NeedsOwnerToReplaceLink = "Only the owner can replace a link.",
    64 => NeedsPenToPresent = "Only an owner, or whoever has the pen, can present.",
    65 => KeyUsedBefore = "The new key has been used on this board before.",
    66 => PersonHasLeft = "They have left.",
    67 => RelayTooOld = "This relay is too old to do that.",
    68 => NeedsOwnerLink = "That needs the board's owner link.",
    69 => TitleNotSaved { error: String } = "The title was not changed. {error}",

    80 => UnknownAuthor = "Nobody with that id has changed this board.",
    81 => TimeInFuture { time: String, now: String } = "{time} is in the future: it is now {now}. Check the time's zone.",
    82 => AllEditsMisdated = "That time can't be placed: a relay with a fast clock has written to this board, so every edit is dated in the future. Give one of the moments that its history lists.",
    83 => LaterEditsMisdated { time: String } = "That time can't be placed: a relay with a fast clock has written to this board, so every edit after {time} is dated in the future. Give one of the moments that its history lists.",

    100 => NoSuchImage = "This board has no such image.",
    101 => ImageUnreadable = "The relay can't read this image to take out what is hidden in it, so a view link doesn't get it. Add it again as a PNG or a JPEG.",
    102 => NoSuchFrame = "The board has no such frame.",
    103 => ImageTooLarge { limit: String } = "The image is over this relay's limit of {limit}.",
    104 => ImageTooSlow = "The image came too slowly.",
    105 => ImageCutShort = "The image was cut short.",
    106 => RequestTooLarge { limit: String } = "The request is over this relay's limit of {limit}.",
    107 => RequestTooSlow = "The request came too slowly.",
    108 => RequestCutShort = "The request was cut short.",
    109 => NoRoomForTransfer = "The relay has no room on its disk for this transfer just now. Try again shortly.",
    110 => TooManyConnections { limit: usize } = "This relay is at its limit of {limit} connections.",
    111 => NotOwnAddress { origin: String } = "This relay can't tell that {origin} is its own address. If it is, start the relay with --public-url and that address.",
    112 => ForeignPage = "This relay doesn't serve pages from that address. Behind a proxy, pass on the Host header or set --public-url.",
    113 => NeedsCreateKey = "This relay makes boards only with its create key.",
    114 => WrongCreateKey = "That is not this relay's create key.",
    115 => TooManyGuesses = "Too many wrong create keys are coming from your address. Try again shortly.",
    116 => TooManyBoards { limit: u32 } = "This relay makes at most {limit} boards a minute.",
    117 => KeeperOutOfReach = "This relay has no disk, and no keeper is in reach.",
    118 => KeeperSilent = "This relay has no disk, and its keeper doesn't answer.",
    119 => KeeperStopped = "This relay has no disk, and its keeper stopped answering.",
    120 => KeeperBusy = "This relay has no disk, and too many requests are waiting for its keeper.",

    140 => NotPdf = "The file is not a PDF.",
    141 => PdfCutShort = "The PDF is cut short. Copy or save it again.",
    142 => PdfDamaged = "The PDF is damaged, and its pages can't be found.",
    143 => PdfPageDamaged { page: u32 } = "Page {page} of the PDF is damaged. Leave it out, or save the PDF again.",
    144 => PdfNeedsPassword = "The PDF needs a password.",
    145 => PdfWrongPassword = "That is not the PDF's password.",
    146 => PdfEncryption = "The PDF is encrypted in a way that the relay can't read. Save it again without protection.",
    147 => PdfTooLarge { limit: String } = "The PDF is over the limit of {limit}.",
    148 => PdfTooManyPages { count: u32, limit: u32 } = "That is {count} pages, and the limit is {limit} at a time. Choose fewer.",
    149 => PdfPageTooLarge { page: u32, limit: String } = "Page {page} of the PDF is over this relay's limit of {limit} for one page. Leave it out, or make its pictures smaller.",
    150 => PdfTooSlow { seconds: u64 } = "The PDF took more than {seconds} seconds to read, which is the limit.",
    151 => PdfUnreadable { limit: String } = "The PDF is damaged, or needs more than the limit of {limit} of memory to read.",
    152 => PdfBadPages { count: u32 } = "Choose pages from 1 to {count}, as in 1-3, 7, 9-.",
    153 => NoSuchPage = "This board shows no such page.",
}
