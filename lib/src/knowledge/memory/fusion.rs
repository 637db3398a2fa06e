//! One order from what the words and the meaning say. Pure. `docs/benchmarks.md` has the sets that the weights are from.

use super::rank::Query;
use super::search::Hit;

/// So many of the nearest notes are scored.
pub const CROWD: usize = 12;
/// A note that shares no word, and is no nearer than this, is no result.
pub const UNRELATED: f64 = 0.22;
/// What a rare word counts for beside the cosine: in the order, and in whether a note is sent unasked.
const WORD_IN_ORDER: f64 = 0.12;
const WORD_IN_CLARITY: f64 = 0.16;
const CLEAR_FROM: f64 = 0.48;
const MORE_FOR_A_CHORE: f64 = 0.1;
/// Among thousands of notes, some are near to anything. Then the tenth is nearer than this, and more is asked.
const USUAL_TENTH: f64 = 0.3;

pub struct Match {
    /// As the words alone have it.
    pub hit: Hit,
    pub clarity: f64,
    /// `None` for a note that has no vector.
    pub cosine: Option<f64>,
}

/// With nothing `nearest`, as for a query that the model cannot read, the words decide alone.
pub fn fuse(matches: Vec<Match>, nearest: &[(i64, f64)], query: &Query) -> Vec<Hit> {
    let Some((_, best_cosine)) = nearest.first() else { return matches.into_iter().map(|it| it.hit).collect() };
    let best_score = matches.iter().map(|it| it.hit.score).fold(f64::MIN_POSITIVE, f64::max);
    let chance = nearest.get(9).map_or(0.0, |tenth| (tenth.1 - USUAL_TENTH).max(0.0) / 2.0);
    let needed = CLEAR_FROM + chance + if query.is_chore { MORE_FOR_A_CHORE } else { 0.0 };
    let fused = |Match { hit, clarity, cosine }| Hit {
        // A note in another language keeps the place that its words give it.
        score: WORD_IN_ORDER * hit.score + cosine.unwrap_or(best_cosine.max(0.0) * hit.score / best_score),
        is_clear: cosine.map_or(hit.is_clear, |it| query.has_subject() && it + WORD_IN_CLARITY * clarity >= needed),
        ..hit
    };
    matches.into_iter().map(fused).collect()
}

#[cfg(test)]
mod tests {
    use super::super::note::Note;
    use super::super::search::best_first;
    use super::*;

    #[test]
    fn meaning_finds_what_words_do_not_and_buries_no_note_that_it_cannot_read() {
        let ranked = |query: &str, all: &[(f64, Option<f64>)]| {
            let hit = |id, score: f64| Hit { note: Note { id, ..Note::default() }, score, is_clear: score > 1.0 };
            let matches = (1..).zip(all).map(|(id, it)| Match { hit: hit(id, it.0), clarity: it.0, cosine: it.1 });
            let mut hits = fuse(matches.collect(), &[(1, 0.55)], &Query::new(query));
            best_first(&mut hits, 9);
            hits.iter().map(|it| (it.note.id, it.is_clear)).collect::<Vec<_>>()
        };
        assert_eq!(ranked("zip codes", &[(0.0, Some(0.55)), (1.1, Some(0.1))]), [(1, true), (2, false)]);
        assert_eq!(ranked("zip codes", &[(0.5, Some(0.55)), (1.5, None)]), [(2, true), (1, true)]);
        assert_eq!(ranked("Carry on with the task.", &[(0.0, Some(0.55))]), [(1, false)]);
    }
}
