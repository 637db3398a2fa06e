//! The workflow that builds the release archives.

const WORKFLOW: &str = include_str!("../../.github/workflows/release.yml");

/// GitHub keeps the two newest images of each system.
#[test]
fn no_runner_is_older_than_those_that_github_keeps() {
    let labels: Vec<_> = WORKFLOW.split("runner: ").skip(1).filter_map(|rest| rest.split([',', ' ']).next()).collect();
    assert_eq!(labels.len(), 5);
    for label in labels {
        let mut parts = label.split(['-', '.']);
        let (system, version) = (parts.next().unwrap(), parts.next().unwrap().parse::<u32>().unwrap());
        let oldest =
            [("ubuntu", 24), ("macos", 26), ("windows", 2025)].into_iter().find(|it| it.0 == system).unwrap().1;
        assert!(version >= oldest, "{label}");
    }
}

#[test]
fn linux_archives_are_built_against_glibc_2_35() {
    let builds: Vec<_> = WORKFLOW.lines().filter(|line| line.contains("-linux-gnu")).collect();
    assert!(builds.len() == 2 && builds.iter().all(|line| line.contains("container: \"ubuntu:22.04\"")), "{builds:?}");
    assert!(WORKFLOW.contains("    container: ${{ matrix.container }}\n"));
}
