//! The wheel and the npm package that `packaging/build` has made, each installed from its file where there is no Rust.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use tempfile::TempDir;

use super::{ROOT, first_example};
use crate::{output, prepared};

fn package(ending: &str) -> PathBuf {
    let files = Path::new(ROOT).join("target/packages").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let [file] = Vec::from_iter(files.filter(|file| file.extension().unwrap() == ending)).try_into().unwrap();
    file
}

/// Runs `install` and then the README's first example in an empty home. Only Python, Node.js and the folder `bin` of that
/// home are on the path.
fn install_and_try(install: &str, package: &Path) {
    let (home, began) = (TempDir::new().unwrap(), Instant::now());
    let path = format!("{}/bin:{}/bin", home.path().display(), prepared("E2E_PACKAGE_TOOLS"));
    let shell = |script: &str| {
        let mut shell = Command::new("/bin/sh");
        shell.env_clear().env("HOME", home.path()).env("PATH", &path).current_dir(&home);
        output(shell.env("PACKAGE", package).env("SENTENCE", first_example()).args(["-ec", script]))
    };
    assert_eq!(shell("command -v cargo rustc skillflow || true"), "");
    shell(install);
    println!("{} was installed in {:.1?}", package.file_name().unwrap().display(), began.elapsed());
    assert_eq!(shell("skillflow --version").trim(), concat!("skillflow ", env!("CARGO_PKG_VERSION")));
    assert!(shell(r#"skillflow --demo ask "$SENTENCE""#).contains("PASSED 6 steps"));
    // CI goes by the exit code, so nothing around the program may swallow it.
    assert_eq!(shell("skillflow --demo run missing.json || echo $?").trim(), "2");
}

#[test]
#[ignore = "run by e2e/run"]
fn the_wheel_installs_without_rust() {
    install_and_try(r#"python -m venv . && bin/pip install --no-index "$PACKAGE""#, &package("whl"));
}

#[test]
#[ignore = "run by e2e/run"]
fn the_npm_package_installs_without_rust() {
    install_and_try(r#"npm install --offline --global --prefix "$HOME" "$PACKAGE""#, &package("tgz"));
}
