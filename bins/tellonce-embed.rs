//! `tellonce-embed MODEL VOCABULARY CACHE`: for each line of its input, writes the 384 signed bytes that say what it means.
//!
//! They are all zero for a text in a language that the model does not know. `knowledge/meaning` is the other end.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufRead, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use anyhow::{Context, Result, anyhow, ensure};
use rten::{Model, ModelOptions, RunOptions, ThreadPool, Value, op_registry};
use rten_onnx::onnx::{ModelProto, ValueInfoProto};
use rten_text::models::{Model as _, WordPiece};
use rten_text::normalizers::{self, BertOptions, Normalizer};
use rten_text::pre_tokenizers::{self, PreTokenizer};

const MARKS: [&str; 3] = ["[CLS]", "[SEP]", "[UNK]"];
const TABLE: &str = "embeddings.word_embeddings.weight_quantized";
const TABLE_START: usize = 288_599;
const WIDTH: usize = 384;
/// What a text is about shows in its opening, and each piece costs time.
const MAX_PIECES: usize = 80;
/// More would only take the cores of the user's own work.
const THREADS: usize = 2;
/// The share of a text's letters that must be in words which the model has whole. Names from code lower it.
const ENGLISH_FROM: f32 = 0.35;
/// Languages that are close to English reach that share, so their commonest words are counted against its own.
const ENGLISH: &str = "the and for with to not this that what which how when are is of in it we from";
const NOT_ENGLISH: &str = "el la los las del que por para una un en con es se de y le les des est une pas et du dans \
    der die das und nicht ist ein mit zu um uma nao em com il di che non per het een van niet";

fn main() -> Result<()> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    let [weights, vocabulary, cache] =
        paths.try_into().map_err(|_| anyhow!("this is started by tellonce, not by hand"))?;
    let (sender, texts) = mpsc::channel();
    // While the model loads.
    let reader = std::thread::spawn(move || -> Result<()> {
        let vocabulary = read_vocabulary(&vocabulary)?;
        let vocabulary: Vec<&str> = vocabulary.lines().collect();
        std::io::stdin().lock().lines().try_for_each(|line| Ok(sender.send(pieces(&line?, &vocabulary)?)?))
    });
    let (model, mut table) = (load(&weights, &cache)?, File::open(&weights)?);
    let (threads, mut output) = (Arc::new(ThreadPool::with_num_threads(THREADS)), std::io::stdout().lock());
    for pieces in texts {
        let vector = pieces.map(|pieces| embed(&model, &mut table, &pieces, &threads)).transpose()?;
        output.write_all(&vector.unwrap_or([0; WIDTH]))?;
        output.flush()?;
    }
    reader.join().map_err(|_| anyhow!("cannot read the input"))?
}

/// Half of the model is a table with a row for each piece, and reading it takes a fifth of a hook's time. So a copy
/// without it is kept in `cache`, and takes a text's own rows as an input.
fn load(weights: &Path, cache: &Path) -> Result<Model> {
    let mut options = ModelOptions::with_ops(op_registry!(
        Add,
        Cast,
        Concat,
        DequantizeLinear,
        Div,
        DynamicQuantizeLinear,
        Erf,
        Gather,
        MatMul,
        MatMulInteger,
        Mul,
        Pow,
        ReduceMean,
        Reshape,
        Shape,
        Slice,
        Softmax,
        Sqrt,
        Sub,
        Transpose,
        Unsqueeze
    ));
    // It would take longer than it saves on one text.
    options.enable_optimization(false);
    if let Ok(model) = options.load_file(cache) {
        return Ok(model);
    }
    let whole = std::fs::read(weights)?;
    let mut parsed = ModelProto::parse_buf(&whole)?;
    let graph = parsed.graph.as_mut().context("the model is empty")?;
    let table =
        graph.initializer.extract_if(.., |it| it.name.as_deref() == Some(TABLE)).next().and_then(|it| it.raw_data);
    ensure!(table.is_some_and(|it| whole[TABLE_START..].starts_with(&it.borrow())), "this is not the pinned model");
    graph.input.push(ValueInfoProto { name: Some(TABLE.to_owned()), r#type: None });
    graph.value_info.clear();
    let (lean, draft) = (parsed.write_buf()?, cache.with_extension(std::process::id().to_string()));
    if std::fs::write(&draft, &lean).and_then(|()| std::fs::rename(&draft, cache)).is_err() {
        let _ = std::fs::remove_file(draft);
    }
    Ok(options.load(lean)?)
}

/// A piece a line, in the order of their ids. From `vocab.txt` or `tokenizer.json`.
fn read_vocabulary(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path)?;
    if path.extension().is_none_or(|it| it != "json") {
        return Ok(text);
    }
    #[derive(serde::Deserialize)]
    struct Tokenizer {
        model: Pieces,
    }
    #[derive(serde::Deserialize)]
    struct Pieces {
        vocab: HashMap<String, u32>,
    }
    let ids = serde_json::from_str::<Tokenizer>(&text)?.model.vocab;
    Ok(ids.into_iter().map(|(piece, id)| (id, piece + "\n")).collect::<BTreeMap<_, _>>().into_values().collect())
}

/// Of the pieces that may be in this text. A table of all 30,000 takes as long to build as the model takes to load.
fn table_for(text: &str, vocabulary: &[&str]) -> WordPiece {
    let mut has_pair = vec![false; 1 << 16];
    let pair = |two: &[u8]| usize::from(two[0]) << 8 | usize::from(two[1]);
    text.as_bytes().windows(2).for_each(|two| has_pair[pair(two)] = true);
    let may_occur = |piece: &str| match piece.strip_prefix("##").unwrap_or(piece).as_bytes() {
        [b'[', _, ..] => MARKS.contains(&piece),
        bytes => bytes.windows(2).all(|two| has_pair[pair(two)]),
    };
    let occurring = vocabulary.iter().zip(0..).filter(|(piece, _)| may_occur(piece));
    WordPiece::from_vocab(occurring.map(|(piece, id)| (piece.to_string(), id)).collect(), Default::default())
}

/// `refreshToken` as the two words that the model knows.
fn in_words(text: &str) -> String {
    let pairs = std::iter::once(' ').chain(text.chars()).zip(text.chars());
    pairs
        .flat_map(|(last, next)| (last.is_lowercase() && next.is_uppercase()).then_some(' ').into_iter().chain([next]))
        .collect()
}

/// `None` for a text that is not English.
fn pieces(text: &str, vocabulary: &[&str]) -> Result<Option<Vec<u32>>> {
    let text = in_words(text);
    let (text, _) = normalizers::Bert::new(BertOptions { lowercase: true, strip_accents: true }).normalize(&text)?;
    let (table, words) = (table_for(&text, vocabulary), pre_tokenizers::Bert::new().pre_tokenize(&text)?);
    let mark = |name| table.get_token_id(name).context("the vocabulary is not this model's");
    let (mut pieces, mut letters, mut known) = (vec![mark("[CLS]")?], 0, 0);
    for word in &words {
        let own = table.encode(word)?;
        if word.chars().all(char::is_alphabetic) {
            // In bytes, as an ideograph says as much as three letters.
            letters += word.len();
            known += if own.len() == 1 && word.is_ascii() { word.len() } else { 0 };
        }
        pieces.extend(own);
    }
    pieces.truncate(MAX_PIECES);
    pieces.push(mark("[SEP]")?);
    let count = |list: &str| words.iter().filter(|word| list.split(' ').any(|it| it == **word)).count();
    let is_english = known as f32 > ENGLISH_FROM * letters as f32 && count(NOT_ENGLISH) <= count(ENGLISH);
    Ok(is_english.then_some(pieces))
}

/// The mean of the pieces' vectors, scaled so that its largest part is 127.
fn embed(model: &Model, table: &mut File, pieces: &[u32], threads: &Arc<ThreadPool>) -> Result<[u8; WIDTH]> {
    let (length, mut rows) = (pieces.len(), vec![0_u8; pieces.len() * WIDTH]);
    for (piece, row) in pieces.iter().zip(rows.chunks_mut(WIDTH)) {
        table.seek(SeekFrom::Start((TABLE_START + *piece as usize * WIDTH) as u64))?;
        table.read_exact(row)?;
    }
    let mut inputs = vec![(model.node_id(TABLE)?, Value::from_shape([length, WIDTH], rows)?.into())];
    let places = (0..length as i32).collect();
    for (name, row) in [("input_ids", places), ("attention_mask", vec![1; length]), ("token_type_ids", vec![0; length])]
    {
        inputs.push((model.node_id(name)?, Value::from_shape([1, length], row)?.into()));
    }
    let options = RunOptions::default().with_thread_pool(Some(threads.clone()));
    let [states] = model.run_n(inputs, [model.node_id("last_hidden_state")?], Some(options))?;
    let (_, states) = states.into_shape_vec::<f32, 3>()?;
    let sums: [f32; WIDTH] = std::array::from_fn(|at| states.iter().skip(at).step_by(WIDTH).sum());
    let largest = sums.iter().fold(f32::MIN_POSITIVE, |most, sum| most.max(sum.abs()));
    Ok(sums.map(|sum| (127.0 * sum / largest).round() as i8 as u8))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_english_is_read() {
        let vocabulary =
            ["[UNK]", "[CLS]", "[SEP]", "the", "cart", "is", "slow", "el", "car", "##rito", "es", "##s", "车"];
        let read = |text| pieces(text, &vocabulary).unwrap();
        assert_eq!(read("TheCárts is slow!"), Some(vec![1, 3, 4, 11, 5, 6, 0, 2]));
        assert_eq!(["El carrito es lento", "购物车很慢", "", "1234"].map(read), [None, None, None, None]);
        assert_eq!(read(&"the cart ".repeat(500)).unwrap().len(), MAX_PIECES + 1);
    }
}
