//! Where the model's files are, and whether they were found to be the right ones.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::environment::Environment;
use crate::base::{files, text};
use crate::store::Store;

/// A file's places within the folder, each with its SHA-256. The first is also its place on the hub.
type Places = [(&'static str, &'static str); 2];

const WEIGHTS: &str = "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1";
pub const FILES: [Places; 2] = [
    [("onnx/model_quantized.onnx", WEIGHTS), ("model_quantized.onnx", WEIGHTS)],
    [
        ("vocab.txt", "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3"),
        ("tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
    ],
];

pub struct Model {
    /// The weights and the vocabulary.
    pub files: [PathBuf; 2],
    pub hashes: [&'static str; 2],
    /// Where `tellonce-embed` keeps a form of it that loads sooner.
    pub(super) lean_copy: PathBuf,
    record: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Soundness {
    Sound,
    Damaged,
    /// Its files are new or have changed. A hook has no time to hash them.
    Unknown,
}

impl Model {
    pub const VARIABLE: &str = "TELLONCE_MODEL_DIR";

    /// Where the installer puts it.
    pub fn own_folder(store: &Store) -> PathBuf {
        store.root().join("model")
    }

    pub fn cache(store: &Store) -> PathBuf {
        store.cache().join("model")
    }

    pub fn folder(env: &Environment, store: &Store) -> PathBuf {
        env.var(Self::VARIABLE).map_or_else(|| Self::own_folder(store), |named| env.working_dir().join(named))
    }

    pub fn find(env: &Environment, store: &Store) -> Option<Self> {
        Self::in_folder(&Self::folder(env, store), store)
    }

    pub fn in_folder(folder: &Path, store: &Store) -> Option<Self> {
        let present =
            |places: Places| places.into_iter().map(|(name, hash)| (folder.join(name), hash)).find(|it| it.0.is_file());
        let (weights, vocabulary) = (present(FILES[0])?, present(FILES[1])?);
        let (record, lean_copy) = (
            Self::cache(store).join(format!("{:016x}", text::hash(&folder))),
            Self::cache(store).join(format!("{WEIGHTS:.16}.onnx")),
        );
        Some(Self { files: [weights.0, vocabulary.0], hashes: [weights.1, vocabulary.1], lean_copy, record })
    }

    fn stamp(&self, is_sound: bool) -> String {
        let states = self.files.each_ref().map(|path| path.metadata().ok().map(|it| (it.len(), it.modified().ok())));
        format!("{is_sound} {:x}", text::hash(&(states, self.hashes)))
    }

    pub fn soundness(&self) -> Soundness {
        match files::read_text(&self.record, 100).unwrap_or_default() {
            known if known == self.stamp(true) => Soundness::Sound,
            known if known == self.stamp(false) => Soundness::Damaged,
            _ => Soundness::Unknown,
        }
    }

    pub fn record(&self, is_sound: bool) -> Result<()> {
        files::replace_derived(&self.record, self.stamp(is_sound).as_bytes())
    }
}
