//! Each language's ways to name a file. The cases are in `imports.txt`.

use super::Sample;

#[test]
fn every_file_imports_what_its_case_says() {
    let mut wrong = Vec::new();
    for case in include_str!("imports.txt").split("\n==== ").skip(1) {
        let (title, files) = case.split_once("\n--- ").unwrap();
        let (sample, mut expected) = (Sample::new(&[]), Vec::new());
        for file in files.split("\n--- ") {
            let (heading, text) = file.split_once('\n').unwrap_or((file, ""));
            let (path, imports) = heading.split_once(" -> ").unwrap_or((heading, ""));
            sample.put(path, format!("{text}\n"));
            expected.push((path, imports.split_whitespace().collect::<Vec<_>>()));
        }
        let graph = sample.graph();
        for (path, mut imports) in expected {
            imports.sort_unstable();
            let (found, skipped) = graph.entry(path).unwrap().map(|it| (it.imports, it.skipped)).unwrap_or_default();
            if found != imports || skipped.is_some() {
                wrong.push(format!("{title}: {path} imports {found:?}, not {imports:?} (skipped: {skipped:?})"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
