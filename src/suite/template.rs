//! Checks that many datasets share.

use super::check::Check;
use crate::error::Result;
use crate::text::suggestion;
use crate::yaml::Item;

/// Each with the position of its file.
pub struct Templates<'a>(pub Vec<(usize, Item<'a>)>);

impl<'a> Templates<'a> {
    /// The checks of the templates that a dataset uses, each with its file's position and its YAML.
    pub fn used_by(
        &self,
        dataset: &Item,
        read: impl Fn(usize, Item<'a>) -> Result<Check>,
    ) -> Result<Vec<(usize, Item<'a>, Check)>> {
        let (mut checks, mut used) = (Vec::new(), Vec::new());
        for named in dataset.get("use").iter().flat_map(Item::items) {
            let name = named.text()?;
            let Some((file, template)) = self.0.iter().find(|(_, template)| template.name == name) else {
                let help = suggestion(&name, self.0.iter().map(|(_, template)| template.name));
                return Err(named.invalid(format_args!("no template '{name}'")).with_help(help));
            };
            if used.contains(&name) {
                return Err(named.invalid(format_args!("the template '{name}' is listed twice")).with_help("keep one"));
            }
            for item in template.items() {
                let within = format!("in the template '{name}', for the dataset '{}'", dataset.name);
                let mut check = read(*file, item).map_err(|error| error.within(within))?;
                if item.get("id").is_some() {
                    check.id = format!("{}.{}", dataset.name, check.id);
                }
                check.template = Some(name.clone());
                checks.push((*file, item, check));
            }
            used.push(name);
        }
        Ok(checks)
    }
}
