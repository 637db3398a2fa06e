//! The model for recall by meaning: fetching it, and checking it against its pinned hashes.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use sha2::{Digest, Sha256};

use super::Report;
use super::plan::{Operation, Plan};
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::text::one_line;
use crate::knowledge::meaning::{FILES, Model, Soundness};
use crate::store::Store;

const HUB: &str = "https://huggingface.co";
const NAME: &str = "Xenova/all-MiniLM-L6-v2";
const TOTAL_BYTES: u64 = 23_203_878;
pub const REMEDY: &str = "Run `tellonce install`, which fetches it with curl. With no network, set TELLONCE_MODEL_DIR to a \
                          folder with `onnx/model_quantized.onnx` and `vocab.txt` of Xenova/all-MiniLM-L6-v2.";

fn has_hash(bytes: &[u8], hash: &str) -> bool {
    format!("{:x}", Sha256::digest(bytes)) == hash
}

/// Hashes the files, and leaves the answer for the hooks.
pub fn check(model: &Model) -> bool {
    let is_right =
        |(path, hash): (&PathBuf, &str)| files::read_regular(path, TOTAL_BYTES).is_ok_and(|it| has_hash(&it, hash));
    let is_sound = model.files.iter().zip(model.hashes).all(is_right);
    let _ = model.record(is_sound);
    is_sound
}

/// As [`check`], unless the files are as they were then.
pub fn is_sound(model: &Model) -> bool {
    match model.soundness() {
        Soundness::Unknown => check(model),
        known => known == Soundness::Sound,
    }
}

/// Trouble is a note, and never fails the install.
pub fn install(env: &Environment, store: &Store, report: &mut Report) {
    let folder = Model::own_folder(store);
    let found = || Model::in_folder(&folder, store);
    if report.dry_run {
        let note = format!("It would fetch the model {NAME}, of 23 MB, into {}.", folder.display());
        return report.notes.extend(found().is_none().then_some(note));
    }
    if found().is_some_and(|it| check(&it)) {
        return;
    }
    report.notes.push(match put(env, store, &folder).map(|()| found().map(|it| check(&it))) {
        Ok(_) => format!("The model that finds notes by their meaning is in {}.", folder.display()),
        Err(error) => format!("No model ({error:#}), so notes are found by their words alone. {REMEDY}"),
    });
}

/// A folder that the user names is copied, as the hosts may not have the variable.
fn put(env: &Environment, store: &Store, folder: &Path) -> Result<()> {
    FILES.as_flattened().iter().try_for_each(|(name, _)| match env.var(Model::VARIABLE) {
        Some(_) if Model::folder(env, store) == folder => Ok(()),
        _ => files::remove_if_present(&folder.join(name)),
    })?;
    if let Some(named) = env.var(Model::VARIABLE) {
        let model = Model::find(env, store).with_context(|| format!("{named} lacks its files"))?;
        ensure!(check(&model), "the files in {named} are damaged, or another model's");
        return model.files.iter().try_for_each(|path| {
            files::replace_derived(&folder.join(path.file_name().unwrap_or_default()), &std::fs::read(path)?)
        });
    }
    let style = ProgressStyle::with_template("Fetching the model {wide_bar} {decimal_bytes} of {decimal_total_bytes}")?;
    let bar = ProgressBar::new(TOTAL_BYTES).with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
    for [(name, hash), _] in FILES {
        let hub = env.var("HF_ENDPOINT").unwrap_or(HUB).trim_end_matches('/');
        let bytes = download(&format!("{hub}/{NAME}/resolve/main/{name}"), &bar)?;
        ensure!(has_hash(&bytes, hash), "{name} came with the wrong hash");
        files::replace_derived(&folder.join(name), &bytes)?;
    }
    Ok(())
}

/// curl knows the machine's proxies and certificates, and ships with macOS and Windows.
fn download(address: &str, bar: &ProgressBar) -> Result<Vec<u8>> {
    let limits = ["--connect-timeout", "10", "--speed-limit", "10000", "--speed-time", "20"];
    let mut curl = Command::new("curl");
    curl.args(["--fail", "--location", "--silent", "--show-error"]).args(limits).args(["--url", address]);
    let mut curl =
        curl.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().context("cannot start curl")?;
    let mut bytes = Vec::new();
    bar.wrap_read(curl.stdout.take().context("curl has no output")?).take(TOTAL_BYTES).read_to_end(&mut bytes)?;
    let ended = curl.wait_with_output()?;
    ensure!(ended.status.success(), "{}", one_line(&String::from_utf8_lossy(&ended.stderr)));
    Ok(bytes)
}

pub fn uninstall(store: &Store) -> Plan {
    let mut plan = Plan::default();
    let paths = FILES.as_flattened().iter().map(|(name, _)| Model::own_folder(store).join(name));
    let paths = paths.chain(files::children(&Model::cache(store)));
    paths.filter(|path| path.exists()).for_each(|path| plan.add(path, Operation::Remove { with_folder: true }));
    plan
}
