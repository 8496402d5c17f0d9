//! A layer under SQLite that zeroes the unused middle of each b-tree page on its way to the file.
//!
//! `secure_delete` zeroes a row when it is deleted. But when SQLite moves rows between pages it
//! leaves copies in the space between a page's pointers and its cells, and those would outlive the
//! row. With this, the database file holds nothing but live rows, and a purge need not rewrite it.
//!
//! The page layout is in <https://www.sqlite.org/fileformat2.html>, section 1.6.
#![allow(unsafe_code)]

use rusqlite::ffi::{self, sqlite3_file, sqlite3_io_methods, sqlite3_vfs};
use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::sync::OnceLock;

pub const PAGE_BYTES: usize = 4096;

const NAME: &CStr = c"quadboard";

/// No checkpoint writes a page that names one this far beyond the end of the file: 16 GiB.
const MOST_PAGES_AHEAD: u64 = 1 << 22;

type Open = unsafe extern "C" fn(
    *mut sqlite3_vfs,
    ffi::sqlite3_filename,
    *mut sqlite3_file,
    c_int,
    *mut c_int,
) -> c_int;

/// The system's way to open a file, and the room that it needs for one.
static SYSTEM: OnceLock<(Open, usize)> = OnceLock::new();

/// Lies after the system's part of each open database file, which points to it.
#[repr(C)]
struct Methods {
    ours: sqlite3_io_methods,
    system: sqlite3_io_methods,
}

/// The name to open a database with.
pub fn vfs() -> &'static CStr {
    SYSTEM.get_or_init(|| {
        // SAFETY: SQLite's default VFS exists on every supported system, and lives for ever. So
        // does the leaked copy, as registering requires.
        unsafe {
            let system = *ffi::sqlite3_vfs_find(std::ptr::null());
            let offset = (system.szOsFile as usize).next_multiple_of(align_of::<Methods>());
            let ours = sqlite3_vfs {
                szOsFile: (offset + size_of::<Methods>()) as c_int,
                zName: NAME.as_ptr(),
                xOpen: Some(open),
                ..system
            };
            ffi::sqlite3_vfs_register(Box::leak(Box::new(ours)), 0);
            (system.xOpen.expect("every VFS opens files"), offset)
        }
    });
    NAME
}

unsafe extern "C" fn open(
    vfs: *mut sqlite3_vfs,
    name: ffi::sqlite3_filename,
    file: *mut sqlite3_file,
    flags: c_int,
    flags_out: *mut c_int,
) -> c_int {
    let Some(&(open, offset)) = SYSTEM.get() else { return ffi::SQLITE_MISUSE };
    // SAFETY: `file` is `szOsFile` bytes, aligned to eight, that stay in place until it is closed.
    // The system's VFS uses only those before `offset`, and sets `pMethods` when it succeeds.
    unsafe {
        let code = open(vfs, name, file, flags, flags_out);
        if code == ffi::SQLITE_OK && flags & ffi::SQLITE_OPEN_MAIN_DB != 0 {
            let (methods, system) = (file.byte_add(offset).cast::<Methods>(), *(*file).pMethods);
            methods.write(Methods {
                ours: sqlite3_io_methods { xWrite: Some(write), ..system },
                system,
            });
            (*file).pMethods = methods.cast();
        }
        code
    }
}

unsafe extern "C" fn write(
    file: *mut sqlite3_file,
    bytes: *const c_void,
    length: c_int,
    offset: i64,
) -> c_int {
    // SAFETY: only `open` installs this function, in a `Methods` that `pMethods` points to, and
    // SQLite passes `length` readable bytes.
    unsafe {
        let system = &(*(*file).pMethods.cast::<Methods>()).system;
        let Some((write, file_size)) = system.xWrite.zip(system.xFileSize) else {
            return ffi::SQLITE_IOERR_WRITE;
        };
        // The first page holds only the schema.
        if length as usize != PAGE_BYTES || offset == 0 {
            return write(file, bytes, length, offset);
        }
        let (mut page, mut size) = (*bytes.cast::<[u8; PAGE_BYTES]>(), 0);
        let code = file_size(file, &mut size);
        if code != ffi::SQLITE_OK {
            return code;
        }
        if let Some(unused) = unused_part(&page, size.max(offset) as u64 / PAGE_BYTES as u64) {
            page[unused].fill(0);
        }
        write(file, page.as_ptr().cast(), length, offset)
    }
}

/// Other pages start with the number of a page, and a b-tree page with its type. Read as a number,
/// the least type is that of a page 128 GiB into the file.
pub fn is_tree_page(page: &[u8; PAGE_BYTES], pages_in_file: u64) -> bool {
    let start = u32::from_be_bytes([page[0], page[1], page[2], page[3]]);
    u64::from(start) > pages_in_file + MOST_PAGES_AHEAD
}

fn unused_part(page: &[u8; PAGE_BYTES], pages_in_file: u64) -> Option<Range<usize>> {
    let number_at = |at: usize| usize::from(u16::from_be_bytes([page[at], page[at + 1]]));
    let header = match page[0] {
        _ if !is_tree_page(page, pages_in_file) => return None,
        0x02 | 0x05 => 12,
        0x0a | 0x0d => 8,
        _ => return None,
    };
    let unused = header + 2 * number_at(3)..number_at(5);
    if unused.is_empty() || unused.end > PAGE_BYTES {
        return None;
    }
    // A damaged header must not make this destroy the cells.
    let mut pointers = (header..unused.start).step_by(2).map(number_at);
    pointers.all(|cell| cell >= unused.end).then_some(unused)
}
