use super::to_posix;
use crate::action::Action;
use crate::action::shell::Dialect::PowerShell;
use crate::action::shell::tests::{changes_in, plan_in, runs_pip};

#[test]
fn a_command_is_seen_wherever_it_would_run() {
    let lines = [
        r"Set-Location api; $env:A = '1'; & 'C:\My Tools\pip.exe' install x 2>&1",
        r#"& ".\.venv\Scripts\pip" install x"#,
        r".\.venv\Scripts\PIP.EXE list",
        r#"& "${env:ProgramFiles(x86)}\Python\python.exe" -m pip list"#,
        "if (Test-Path reqs) { py -m pip install `\r\n -r reqs } else { exit 1 }",
        "$out = pip list | Select-String x",
        "[string[]]$out=pip list",
        "$tool = 'pip'; & $Tool list",
        "Write-Host \"have $(pip list) here\"",
        "Get-Content reqs | ForEach-Object { pip install $_ }",
        "foreach ($p in 'a', 'b') { pip install $p }",
        "switch ($os) { win { pip list } }",
        "@{ found = (pip list) }",
        "cd api &&\n pip list",
        "Start-Process pip -ArgumentList 'install x' -Wait",
        "Start-Process -NoNewWindow -FilePath python -ArgumentList '-m', 'pip', 'list'",
        "iex 'pip list'",
        "function f { return pip list }",
        "cmd /c \"cd /d api & pip list\"",
        "powershell.exe -NoProfile -Command \"pip list\"",
    ];
    assert_eq!(lines.into_iter().filter(|line| !runs_pip(PowerShell, line)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_word_that_is_only_data_is_not_a_command() {
    let lines = [
        "Write-Host 'it''s; pip install' # pip",
        "git commit -m @'\nx\npip install\n'@",
        "git commit -m @\"\r\nsay \"x\"\r\npip install `$(pip list)\r\n\"@",
        "\"pip install\" > $null",
        "Write-Host \"a \"\"; pip list\" '$(pip list)'",
        "'pip.exe'",
        "function f { return 'pip' }",
        "<#\npip install x\n#>",
        "$tools = @{\n pip = 1; uv = 2 }",
        "$tools = @('uv',\n 'pip')",
        "switch ($tool) { pip { 'old' } }",
        "Get-Command uv,\n pip",
        "$tool = 'pip'; foreach ($tool in $tools) { & $tool list }",
        "uv pip install x",
    ];
    assert_eq!(lines.into_iter().filter(|line| runs_pip(PowerShell, line)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn file_changes_and_messages_are_followed() {
    let cases = [
        (r"'x' | Out-File -Append src\a.rs -Encoding utf8", "Edit /p/src/a.rs +x\n"),
        (r"Remove-Item -Recurse -Path .\src; Set-Content n -Value y", "Delete /p/src; Create /p/n =y\n"),
        ("$text = @'\n$a\n'@\nSet-Content -LiteralPath n $text", "Create /p/n =$a\n"),
        (r"Add-Content -Pa:n 'a', 'b'", "Create /p/n +a\nb\n"),
        (r"Remove-Item -Verbose msg, 'src\a.rs' -ErrorAction Stop", "Delete /p/msg; Delete /p/src/a.rs"),
        ("Remove-Item msg -WhatIf; Remove-Item src -Recurse -Include *.tmp; rm $file; ls | rm", ""),
        (r"Remove-Item $HOME\a, $env:USERPROFILE\b, ~\c -Confirm:$false", "Delete /h/a; Delete /h/b; Delete /h/c"),
        (r"Rename-Item src\a.rs b.rs", "Delete /p/src/a.rs; Create /p/src/b.rs"),
        ("cp -Dest src -Path msg", "Create /p/src/msg"),
        ("New-Item -Path src -Name b.rs; ni lib -ItemType Directory", "Create /p/src/b.rs; Create /p/lib"),
        (r#"[System.IO.File]::WriteAllText("$PWD\n", "a`tb", $utf8)"#, "Create /p/n =a\tb\n"),
        ("iwr https://example.com/a -OutFile a.zip 2>$null", "Create /p/a.zip"),
        ("echo hi > n 2> errors", "Create /p/errors; Create /p/n =hi\n"),
        (r"Push-Location src; git rm .\a.rs; Pop-Location; rm msg", "Delete /p/src/a.rs"),
        (r"cmd /c 'rd /s /q src & del msg > nul'", "Delete /p/src; Delete /p/msg"),
        ("$kind = 'fix'; git commit -m \"${kind}: costs 5$\"", "Commit fix: costs 5$"),
        ("$apiToken = 'abc'; Set-Content n $apiToken", "Create /p/n =\u{fffc}\n"),
        ("git commit -m \"for $user\"", "Commit for \u{fffc}"),
    ];
    for (line, expected) in cases {
        assert_eq!(changes_in(PowerShell, line), expected, "{line}");
    }
}

#[test]
fn flags_variables_and_chains_keep_their_meaning() {
    for line in ["Remove-Item a -Recurse -Force", "rm -r -fo a", "rm -rf a", "rd /s /q a"] {
        assert_eq!(to_posix(line), "rm -r -f 'a'");
    }
    assert_eq!(to_posix("if ($? -and (-not $a) -and (!$b)) { tool }"), "'tool'");
    assert_eq!(to_posix("rm a -Force:$false"), "rm 'a'");
    assert_eq!(to_posix("$env:CI=1; a x,y && b || c"), "export 'CI=1' ; 'a' 'x,y' && 'b' || 'c'");
}

#[test]
fn any_quoted_text_stays_one_word_and_any_script_becomes_valid_shell() {
    let parts = [
        "pip", " ", "'", "\"", "$(", "(", ")", "`", "\\", "\n", ";", "é", "-", "{", "}", ">", "@", "$", "$a", "=", ",",
        "|", "&", "<#", "rm ", "[", "if ",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..3000 {
        let text: String = (0..random.usize(1..10)).map(|_| parts[random.usize(..parts.len())]).collect();
        assert_eq!(plan_in(PowerShell, &text).unread, [""; 0], "{text}");
        let line = format!("tool '{}'", text.replace('\'', "''"));
        let steps = plan_in(PowerShell, &line).steps;
        assert!(matches!(&steps[0].action, Action::Run(run) if run.words[1..] == [&*text]), "{line}");
    }
}

#[test]
fn neither_nesting_nor_doubling_runs_away() {
    assert_eq!(to_posix(&format!("{}pip list", "$(".repeat(50_000))), "'pip' 'list'");
    assert!(to_posix(&format!("$a = 'x'; {}tool $a", "$a = \"$a$a\"; ".repeat(200))).len() < 1 << 20);
}
