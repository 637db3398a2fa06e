//! The vectors in `memory.db`, and which of them are near a text's.

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension};

use super::{Vector, WIDTH};

/// Of each scope, the newest. More would cost a prompt too much time and memory.
pub const MAX_ITEMS: usize = 20_000;
/// The mean is of a sample, and counts for less the fewer it is of.
const MEAN_OF: usize = 400;
const TOO_FEW: usize = 10;
const SCALE: f64 = 8192.0;
/// No note or reminder has this number. Its row holds the stamp of a whole scope.
const WHOLE: i64 = 0;

/// The vectors of one project's notes, or of its reminders.
pub struct Scope<'a> {
    db: &'a Connection,
    name: String,
}

/// A scope's vectors, read while the model is at work.
#[derive(Default)]
pub struct Loaded {
    /// With those that the model could not read.
    pub count: usize,
    items: Vec<(i64, f64, [u8; WIDTH])>,
    /// What they all have in common, which says nothing about any one of them.
    common: Vec<f64>,
    common_share: f64,
}

/// How near each item is to one text, as about a cosine, by the item's number. It is empty without a model.
#[derive(Default)]
pub struct Nearness(Vec<(i64, f64)>);

impl<'a> Scope<'a> {
    pub fn of_notes(db: &'a Connection, project: &str) -> Self {
        Self { db, name: project.to_owned() }
    }

    pub fn of_reminders(db: &'a Connection, project: &str) -> Self {
        Self { db, name: format!("reminders of {project}") }
    }

    /// The newest first.
    pub fn items(&self) -> Result<impl Iterator<Item = i64> + use<>> {
        let mut select =
            self.db.prepare("SELECT item FROM vectors WHERE scope = ?1 AND item > 0 ORDER BY item DESC")?;
        Ok(select.query_map([&self.name], |row| row.get(0))?.collect::<Result<Vec<_>, _>>()?.into_iter())
    }

    pub fn has_any(&self) -> Result<bool> {
        Ok(self.db.prepare("SELECT 1 FROM vectors WHERE scope = ?1 AND length(vector) > 0")?.exists([&self.name])?)
    }

    pub fn load(&self, is_wanted: impl Fn(i64) -> bool) -> Result<Loaded> {
        let mut select =
            self.db.prepare("SELECT item, vector FROM vectors WHERE scope = ?1 AND item > 0 ORDER BY item DESC")?;
        let (mut rows, mut loaded) = (select.query([&self.name])?, Loaded::default());
        while let Some(row) = rows.next()?.filter(|_| loaded.count < MAX_ITEMS) {
            let item = row.get(0)?;
            loaded.count += 1;
            if let Some((parts, length)) = row.get_ref(1)?.as_blob()?.split_first_chunk().filter(|_| is_wanted(item)) {
                loaded.items.push((item, f64::from_le_bytes(length.try_into()?), *parts));
            }
        }
        let sample = loaded.items.iter().step_by(loaded.items.len() / MEAN_OF + 1);
        let weight = 1.0 / (sample.len() + TOO_FEW) as f64;
        let mean =
            |at: usize| sample.clone().map(|(_, length, parts)| f64::from(parts[at] as i8) / length).sum::<f64>();
        loaded.common = (0..WIDTH).map(|at| weight * mean(at)).collect();
        loaded.common_share = weight * sample.len() as f64;
        Ok(loaded)
    }

    pub fn put(&self, item: i64, stamp: i64, name: &str, vector: &Vector) -> Result<()> {
        let length = vector.length();
        let bytes = if length > 0.0 { [&vector.0[..], &length.to_le_bytes()].concat() } else { Vec::new() };
        let mut insert = self.db.prepare_cached("INSERT OR REPLACE INTO vectors VALUES (?1, ?2, ?3, ?4, ?5)")?;
        Ok(insert.execute((&self.name, item, stamp, name, bytes)).map(drop)?)
    }

    pub fn remove(&self, item: i64) -> Result<()> {
        Ok(self.db.execute("DELETE FROM vectors WHERE scope = ?1 AND item = ?2", (&self.name, item)).map(drop)?)
    }

    pub fn name_of(&self, item: i64) -> Result<String> {
        let select = "SELECT name FROM vectors WHERE scope = ?1 AND item = ?2";
        Ok(self.db.query_row(select, (&self.name, item), |row| row.get(0)).optional()?.unwrap_or_default())
    }

    /// Whether all its vectors were made when its texts had this stamp.
    pub fn is_of(&self, stamp: i64) -> Result<bool> {
        let select = "SELECT 1 FROM vectors WHERE scope = ?1 AND item = ?2 AND stamp = ?3";
        Ok(self.db.prepare(select)?.exists((&self.name, WHOLE, stamp))?)
    }

    pub fn mark_as_of(&self, stamp: i64) -> Result<()> {
        self.put(WHOLE, stamp, "", &Vector([0; WIDTH]))
    }
}

impl Loaded {
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// An item that is near to all the others, and so to any text, loses that lead.
    pub fn near(&self, text: &Vector) -> Nearness {
        let own = text.length();
        if own == 0.0 || self.is_empty() {
            return Nearness::default();
        }
        let apart: [i16; WIDTH] =
            std::array::from_fn(|at| (SCALE * (f64::from(text.0[at] as i8) / own - self.common[at])) as i16);
        let usual = self.common.iter().map(|it| it * it).sum::<f64>() / self.common_share;
        Nearness(
            self.items
                .iter()
                .map(|(item, length, parts)| (*item, usual + f64::from(dot(&apart, parts)) / (SCALE * length)))
                .collect(),
        )
    }
}

/// Unrolled by hand, as the hooks are built for size and this is done for every note.
fn dot(one: &[i16; WIDTH], other: &[u8; WIDTH]) -> i32 {
    let pairs = one.as_chunks::<8>().0.iter().zip(other.as_chunks::<8>().0);
    let mut sum = 0;
    for (a, b) in pairs {
        macro_rules! products {
            ($($at:literal)*) => { 0 $(+ a[$at] as i32 * b[$at] as i8 as i32)* };
        }
        sum += products!(0 1 2 3 4 5 6 7);
    }
    sum
}

impl Nearness {
    pub fn of(&self, item: i64) -> Option<f64> {
        self.0.binary_search_by(|other| item.cmp(&other.0)).ok().map(|at| self.0[at].1)
    }

    /// The nearest first.
    pub fn nearest(&self, most: usize) -> Vec<(i64, f64)> {
        let mut nearest: Vec<(i64, f64)> = Vec::new();
        for item in &self.0 {
            if nearest.len() < most || nearest.last().is_some_and(|last| last.1 < item.1) {
                nearest.insert(nearest.partition_point(|other| other.1 >= item.1), *item);
                nearest.truncate(most);
            }
        }
        nearest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_are_those_of_a_full_sort_and_an_unread_text_is_near_nothing() {
        let db = Connection::open_in_memory().unwrap();
        db.execute_batch(concat!("CREATE TABLE notes (id);", include_str!("../schema_2.sql"))).unwrap();
        let (scope, mut random) = (Scope::of_notes(&db, "shop"), fastrand::Rng::with_seed(7));
        let mut vectors: Vec<Vector> = (0..60).map(|_| Vector(std::array::from_fn(|_| random.u8(..)))).collect();
        vectors[9] = Vector([0; WIDTH]);
        (1..).zip(&vectors).for_each(|(item, vector)| scope.put(item, 0, "", vector).unwrap());
        scope.mark_as_of(5).unwrap();
        let loaded = scope.load(|_| true).unwrap();
        assert!(loaded.count == 60 && scope.is_of(5).unwrap() && !scope.is_of(6).unwrap());
        assert!(loaded.near(&vectors[9]).nearest(5).is_empty());
        for (item, vector) in (1..).zip(&vectors).filter(|(item, _)| *item != 10) {
            let nearness = loaded.near(vector);
            let mut all = nearness.0.clone();
            all.sort_by(|a, b| b.1.total_cmp(&a.1));
            assert_eq!((nearness.nearest(7), all[0].0, nearness.of(10)), (all[..7].to_vec(), item, None));
            assert!((nearness.of(item).unwrap() - 1.0).abs() < 0.05);
        }
    }
}
