//! Makes the tests' cases callable from the sweep. A `#[test]` exists only in a test's own build.

use std::{env, fs, path::Path};

fn main() -> std::io::Result<()> {
    let (folder, mut all) = (Path::new("../../tests/operations"), String::new());
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut paths =
        fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths.iter().filter(|path| path.extension().is_some_and(|it| it == "rs")) {
        let source = fs::read_to_string(path)?;
        // The distributions are no operations, and one of them needs a feature.
        if source.contains("\n    case(\"") && !path.ends_with("distributions.rs") {
            let tests = source.split("#[test]\nfn ").skip(1).filter_map(|it| it.split_once('('));
            let calls = String::from_iter(tests.map(|(name, _)| format!("group({name});")));
            let source = source.replace("#[test]", "").replace("//!", "//");
            all += &format!(
                "{{ {} {calls} }}",
                source.replace("crate::helper", "self").replace("crate::device", "self")
            );
        }
    }
    fs::write(
        Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("cases.rs"),
        format!("{{ {all} }}"),
    )
}
