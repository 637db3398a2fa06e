# Completion of tellonce, pt-mode and dashboard in PowerShell. Written by `tellonce completions powershell`.

Register-ArgumentCompleter -Native -CommandName tellonce, pt-mode, dashboard -ScriptBlock {
    param($current, $command, $cursor)
    $table = @{
# TABLE
    }
    $typed = @($command.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { "$_" })
    $key = $typed[0] -replace '.*[\\/]|\.exe$'
    foreach ($word in $typed | Select-Object -Skip 1) {
        if ($word.StartsWith('-') -or -not $table.Contains("$key $word")) { break }
        $key = "$key $word"
    }
    if ($table.Contains("$key $($typed[-1])")) { $key = "$key $($typed[-1])" }
    if (-not $table.Contains($key)) { return }
    foreach ($entry in $table[$key].GetEnumerator()) {
        $word = $entry.Key
        if ($word.StartsWith($current) -and ($current.StartsWith('-') -or -not $word.StartsWith('-'))) {
            [System.Management.Automation.CompletionResult]::new($word, $word, 'ParameterValue', "$($entry.Value) ")
        }
    }
}
