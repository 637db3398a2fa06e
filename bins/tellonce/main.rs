mod install;

fn main() -> anyhow::Result<()> {
    let mut args = pico_args::Arguments::from_env();
    match args.subcommand()?.as_deref() {
        Some("install") => install::install(args),
        Some("uninstall") => install::uninstall(args),
        _ => anyhow::bail!("expected `install` or `uninstall`"),
    }
}
