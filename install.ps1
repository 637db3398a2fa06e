# Find or build tellonce, then hand over to `tellonce install`, which does the installing.
# ASCII only and no newer syntax, for the sake of Windows PowerShell 5.1.
[CmdletBinding(PositionalBinding = $false)]
param(
    [string] $Mode,
    # $Host is PowerShell's own.
    [Alias('Host')] [string[]] $HostName,
    [string] $BinDir,
    [switch] $NoModel,
    [switch] $DryRun,
    [switch] $Json,
    [Alias('h')] [switch] $Help
)

Set-StrictMode -Version 2
$ErrorActionPreference = 'Stop'
$PSNativeCommandUseErrorActionPreference = $false

if ($Help) {
    @'
Register tellonce with each coding agent on this machine. In a checkout it is built first.

Usage: ./install.ps1 [-Mode MODE] [-Host HOST,...] [-BinDir DIR] [-NoModel] [-DryRun] [-Json]

  -Mode MODE      observe (record and remind), enforce (also block) or full.
                  Without it the mode stays as it is: observe, on a first install.
  -Host HOST,...  claude, copilot, codex, gemini, qwen, opencode, cursor or vscode.
                  Default: each one that is found, and that you have not left out.
  -BinDir DIR     Take the binaries in DIR, and do not build.
  -NoModel        Do not fetch the 23 MB model that finds notes by their meaning.
  -DryRun         Show what would be installed, and install nothing.
  -Json           Print the report as JSON.

With no host on the machine, it installs the binaries and plays a demo.
To remove it again: tellonce uninstall
'@
    exit 0
}

function Exit-WithError([string] $Reason) {
    [Console]::Error.WriteLine("install.ps1: $Reason")
    exit 1
}

function Test-Program([string[]] $Names) {
    [bool] (Get-Command -Name $Names -CommandType Application -ErrorAction Ignore)
}

function Invoke-Program([string] $Program, [string[]] $Arguments) {
    # Or 5.1 would stop at cargo's first line of progress, when errors are redirected.
    $ErrorActionPreference = 'Continue'
    $global:LASTEXITCODE = 1
    & $Program @Arguments
    if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }
}

# With no separator at its end, which 5.1 would pass on as an escaped quote.
function Get-Folder([string] $Path) {
    $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Path).TrimEnd('\', '/')
}

$manifest = [IO.Path]::Combine($PSScriptRoot, 'Cargo.toml')
if ($BinDir) {
    $BinDir = Get-Folder $BinDir
} elseif (-not [IO.File]::Exists($manifest)) {
    # A release archive.
    $BinDir = [IO.Path]::Combine($PSScriptRoot, 'bin')
} else {
    if (-not (Test-Program cargo)) {
        Exit-WithError 'building needs cargo. Install Rust (https://rustup.rs), or pass -BinDir DIR with built binaries.'
    }
    # Named outright, so that a cargo setting cannot put the binaries where we do not look.
    $target = if ($env:CARGO_TARGET_DIR) { Get-Folder $env:CARGO_TARGET_DIR } else { [IO.Path]::Combine($PSScriptRoot, 'target') }
    Invoke-Program cargo @('build', '--release', '--locked', '--manifest-path', $manifest, '--target-dir', $target)
    $BinDir = [IO.Path]::Combine($target, 'release')
}
$ending = if ([IO.Path]::DirectorySeparatorChar -eq '\') { '.exe' } else { '' }
$tellonce = [IO.Path]::Combine($BinDir, "tellonce$ending")
if (-not [IO.File]::Exists($tellonce)) {
    Exit-WithError "there is no $tellonce. Use the archive for this system, or a checkout without -BinDir."
}

$options = @('install')
if ($PSBoundParameters.ContainsKey('Mode')) { $options += '--mode', $Mode }
# `pwsh -File` passes a list as one word.
if ($HostName) { foreach ($name in $HostName -split ',') { $options += '--host', $name } }
if ($NoModel) { $options += '--no-model' }
if ($DryRun) { $options += '--dry-run' }
if ($Json) { $options += '--json' }
Invoke-Program $tellonce $options

if (-not ($HostName -or $DryRun -or $Json -or (Test-Program claude, copilot, codex, gemini, qwen, opencode, cursor-agent, cursor, code))) {
    ''
    Invoke-Program $tellonce demo
}
