//! Builds the page with trunk and lists its files for `include_bytes!`, in release builds only: a
//! debug relay reads dist/, so that `cargo test` needs no wasm tools.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use zopfli::{Format, Options};

const PAGE_SOURCES: [&str; 11] = [
    "index.html",
    "Trunk.toml",
    "web",
    "modules",
    "catalogue",
    "editor",
    "client",
    "drawing",
    "typeset",
    "protocol",
    "fonts",
];

const PREREQUISITES: &str = "\
A release build compiles the page to wasm. Run `make build`, which sets up the tools, or run
    rustup target add wasm32-unknown-unknown
    cargo install --locked trunk
To use a page that is already built, name its folder in QUADBOARD_PAGE.";

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let mut list = String::from("&[");
    if env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        println!("cargo::rerun-if-env-changed=QUADBOARD_PAGE");
        let page = env::var_os("QUADBOARD_PAGE").map_or_else(|| build_page(&out), PathBuf::from);
        for file in files_under(&page)? {
            let name = file.strip_prefix(&page).expect("it was found there").to_string_lossy();
            let name = name.replace('\\', "/");
            let packed = out.join(format!("{}.gz", name.replace('/', "_")));
            // Zopfli's gzip is about 4% smaller than zlib's. More passes add little but time.
            let passes = NonZeroU64::new(3).expect("it isn't zero");
            let options = Options { iteration_count: passes, ..Options::default() };
            zopfli::compress(
                options,
                Format::Gzip,
                &*fs::read(&file)?,
                fs::File::create(&packed)?,
            )?;
            list += &format!("({name:?}, include_bytes!({file:?}), include_bytes!({packed:?})),");
        }
    }
    fs::write(out.join("page.rs"), list + "]")
}

fn build_page(out: &Path) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    for source in PAGE_SOURCES {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }
    let dist = out.join("dist");
    let mut trunk = Command::new("trunk");
    trunk.arg("build");
    // Trunk runs wasm-opt only with --release, and takes whichever it finds on PATH.
    if wasm_opt_is_too_old() {
        println!("cargo::warning=the wasm-opt on PATH is too old, so the page is a little larger");
        // Unlike the flag, this reaches the hook that builds the modules.
        trunk.env("TRUNK_BUILD_CARGO_PROFILE", "page");
    } else {
        trunk.arg("--release");
    }
    let built = trunk
        .arg("--dist")
        .arg(&dist)
        .current_dir(root)
        // This cargo holds the lock on its own target folder, and its flags are for the host.
        .env("CARGO_TARGET_DIR", out.join("target"))
        .env("CARGO_ENCODED_RUSTFLAGS", flags_that_hide_paths())
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .stdout(std::io::stderr())
        .status();
    match built {
        Ok(status) if status.success() => return dist,
        Ok(status) => eprintln!("error: trunk could not build the page ({status})"),
        Err(error) => eprintln!("error: cannot run trunk: {error}"),
    }
    eprintln!("{PREREQUISITES}");
    std::process::exit(1);
}

/// Whether there is one, and it lacks the newest of the options in index.html. With none at all,
/// trunk fetches its own.
fn wasm_opt_is_too_old() -> bool {
    let options = ["--skip-pass", "vacuum", "--reorder-functions-by-name"];
    let tried = Command::new("wasm-opt").args(options).arg("--version").output();
    tried.is_ok_and(|output| !output.status.success())
}

/// Panic messages name source files. The page's visitors have no use for the builder's folders.
fn flags_that_hide_paths() -> String {
    let sources = Path::new(&env::var_os("CARGO_HOME").unwrap_or_default()).join("registry/src");
    let registries = fs::read_dir(sources).into_iter().flatten().flatten();
    let flags =
        registries.map(|folder| format!("--remap-path-prefix={}=", folder.path().display()));
    flags.collect::<Vec<_>>().join("\x1f")
}

fn files_under(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() { files.extend(files_under(&path)?) } else { files.push(path) }
    }
    files.sort();
    Ok(files)
}
