//! A check taken apart into its lists and the rest, so that two of any kind can be compared.

use super::{Check, Kind, List, TextTest, When};

/// What a list of a check does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Forbid,
    Require,
    Prefer,
    /// Says where the others apply.
    Condition,
    Except,
}

/// One list of a check.
pub enum Slot<'a> {
    /// Command patterns or globs.
    Names(&'a mut List<String>),
    Tests(&'a mut List<TextTest>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Name(String),
    Test(TextTest),
}

impl Item {
    pub fn test(&self) -> Option<&TextTest> {
        if let Self::Test(test) = self { Some(test) } else { None }
    }
}

impl Slot<'_> {
    fn take(self) -> Vec<Item> {
        match self {
            Self::Names(names) => names.drain(..).map(Item::Name).collect(),
            Self::Tests(tests) => tests.drain(..).map(|test| Item::Test(without_sample(&test))).collect(),
        }
    }
}

/// A sample only illustrates its regular expression.
fn without_sample(test: &TextTest) -> TextTest {
    TextTest { like: None, ..test.clone() }
}

pub struct Parts {
    /// With its lists empty.
    frame: Kind,
    reach: When,
    lists: Vec<(Role, Vec<Item>)>,
}

impl Parts {
    pub fn list(&self, role: Role) -> Vec<&Item> {
        self.lists.iter().filter(|(own, _)| *own == role).flat_map(|(_, items)| items).collect()
    }

    pub fn overlaps(&self, role: Role, other: &Self, other_role: Role) -> bool {
        std::mem::discriminant(&self.frame) == std::mem::discriminant(&other.frame)
            && self.list(role).iter().any(|item| other.list(other_role).contains(item))
    }

    pub fn includes(&self, role: Role, other: &Self) -> bool {
        other.list(role).iter().all(|item| self.list(role).contains(item))
    }

    pub fn same_but_for(&self, other: &Self, roles: &[Role]) -> bool {
        (&self.frame, &self.reach) == (&other.frame, &other.reach)
            && self.lists.iter().zip(&other.lists).all(|(own, theirs)| roles.contains(&own.0) || own == theirs)
    }
}

impl Check {
    pub fn parts(&self) -> Parts {
        let mut frame = self.kind.clone();
        let lists = frame.judge_mut().lists().into_iter().map(|(role, slot)| (role, slot.take())).collect();
        Parts { frame, reach: self.reach(), lists }
    }

    /// Where it holds, but for the places that are excused from it.
    pub fn reach(&self) -> When {
        When { not_in: List::default(), ..self.when.clone() }
    }

    pub fn without_exceptions(&self) -> Self {
        let mut bare = Self { kind: self.kind.clone(), when: When { not_branch: List::default(), ..self.reach() } };
        let exceptions = bare.kind.judge_mut().lists().into_iter().filter(|(role, _)| *role == Role::Except);
        exceptions.for_each(|(_, slot)| drop(slot.take()));
        bare
    }

    /// Adds what the lists of another check of its kind have besides.
    pub fn absorb(&mut self, mut other: Self) {
        for ((_, own), (_, more)) in self.kind.judge_mut().lists().into_iter().zip(other.kind.judge_mut().lists()) {
            match (own, more) {
                (Slot::Names(own), Slot::Names(more)) => own.add_new(more),
                (Slot::Tests(own), Slot::Tests(more)) => {
                    more.retain(|test| !own.iter().any(|known| without_sample(known) == without_sample(test)));
                    own.append(more);
                }
                _ => {}
            }
        }
    }
}
