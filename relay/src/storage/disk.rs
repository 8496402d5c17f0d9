//! What a data folder needs of the system: privacy, a local disk, and room.

use anyhow::{Result, ensure};
use std::fs::{self, File};
use std::io;
use std::path::Path;

/// How the names of what a relay puts in its folder start.
const OUR_NAMES: [&str; 6] =
    ["boards.sqlite", "damaged.sqlite", "unfinished", "lock", "tiles", "admin.socket"];

/// Makes a folder, and those above it, that only this user can enter.
pub fn make_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Opens a file to write, or makes one that only this user can read. SQLite gives a database's
/// other files the same mode.
pub fn open_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(path)
}

/// Shuts other users out of what a relay has put in a folder, and out of the folder too unless it
/// holds something else, as a home folder does.
pub fn make_private(folder: &Path) -> io::Result<()> {
    let mut is_all_ours = true;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if OUR_NAMES.iter().any(|ours| entry.file_name().to_string_lossy().starts_with(ours)) {
            shut_others_out(&entry.path());
        } else {
            is_all_ours = false;
        }
    }
    if is_all_ours {
        shut_others_out(folder);
    }
    Ok(())
}

#[cfg(unix)]
fn shut_others_out(path: &Path) {
    use std::os::unix::fs::PermissionsExt;
    let mode = fs::metadata(path).map_or(0, |found| found.permissions().mode());
    // A container's volume may belong to someone else. The files that we make in it are private.
    if mode & 0o077 != 0
        && let Err(error) = fs::set_permissions(path, fs::Permissions::from_mode(mode & 0o700))
    {
        tracing::warn!("cannot shut other users out of {}: {error}", path.display());
    }
}

#[cfg(not(unix))]
fn shut_others_out(_: &Path) {}

/// Makes a renaming in a folder durable.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

pub fn remove_if_there(file: &Path) -> io::Result<()> {
    match fs::remove_file(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

pub fn length(file: &Path) -> u64 {
    fs::metadata(file).map_or(0, |file| file.len())
}

/// The room left on a folder's disk, where the system says.
pub fn free_bytes(folder: &Path) -> Option<u64> {
    fs4::available_space(folder).ok()
}

/// SQLite's write-ahead log needs memory and locks that all its users share.
pub fn check_is_local(folder: &Path) -> Result<()> {
    let kind = network_file_system(folder);
    ensure!(
        kind.is_none(),
        "it is on a network file system ({}), where the database would be corrupted\n  Name a \
         folder on this machine's own disk with --data, and move boards.sqlite* there if it has any. \
         Backups may be kept here.",
        kind.unwrap_or_default()
    );
    Ok(())
}

#[cfg(target_os = "linux")]
fn network_file_system(folder: &Path) -> Option<String> {
    network_kind(rustix::fs::statfs(folder).ok()?.f_type as u32).map(Into::into)
}

/// The numbers are those of statfs(2).
#[cfg(target_os = "linux")]
fn network_kind(magic: u32) -> Option<&'static str> {
    match magic {
        0x6969 => Some("NFS"),
        0x517b | 0xfe53_4d42 | 0xff53_4d42 => Some("SMB"),
        0x5346_414f | 0x6b41_4653 => Some("AFS"),
        0x00c3_6400 => Some("Ceph"),
        0x7375_7245 => Some("Coda"),
        _ => None,
    }
}

#[cfg(target_os = "macos")]
fn network_file_system(folder: &Path) -> Option<String> {
    let name = rustix::fs::statfs(folder).ok()?.f_fstypename;
    let name: String = name.iter().take_while(|&&c| c != 0).map(|&c| c as u8 as char).collect();
    ["nfs", "smbfs", "afpfs", "webdav"].contains(&name.as_str()).then_some(name)
}

/// On Windows, a share's path starts like this even through a drive letter.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn network_file_system(folder: &Path) -> Option<String> {
    fs::canonicalize(folder).ok()?.to_string_lossy().starts_with(r"\\?\UNC\").then(|| "SMB".into())
}
