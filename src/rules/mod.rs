//! The rules.

pub struct Rule {
    pub name: &'static str,
    pub dimension: crate::outcome::Dimension,
}
