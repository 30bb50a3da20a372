//! How much memory the process may use. A failed allocation ends it without a report, so large work asks first.

use std::fmt::Display;
use std::path::Path;
use std::sync::OnceLock;

use crate::error::{Result, fail};

/// Work of this size is never refused, whatever the limit.
const ALWAYS_ADMITTED: usize = 16 << 20;

static LIMIT: OnceLock<usize> = OnceLock::new();

/// In place of what the system allows. It must come before any work.
pub fn set_limit(bytes: usize) {
    LIMIT.get_or_init(|| bytes);
}

/// In bytes.
pub fn limit() -> usize {
    *LIMIT.get_or_init(|| {
        let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let limits = [of_machine(), of_process(), of_cgroups(&groups, Path::new("/sys/fs/cgroup"))];
        let least = limits.into_iter().flatten().min().unwrap_or(usize::MAX);
        log::debug!("the system allows {} of memory", size(least));
        least
    })
}

/// For what can't spill. It gets a third of the limit, as it is copied once or twice on its way.
pub fn admit(bytes: usize, what: impl Display) -> Result<()> {
    if bytes > ALWAYS_ADMITTED && bytes > limit() / 3 {
        fail!(
            "{what} would take {} or more, which is over a third of the {} of memory that this run may use",
            size(bytes),
            size(limit()),
            help = "use fewer rows or fields, check it in a warehouse, or raise --memory if the machine has more"
        );
    }
    Ok(())
}

/// As in `512MB` or `1.5G`. Every unit is a power of 1,024.
pub fn parse_size(text: &str) -> std::result::Result<usize, String> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let shift = match unit.to_lowercase().as_str() {
        "m" | "mb" | "mib" => Some(20),
        "g" | "gb" | "gib" => Some(30),
        "t" | "tb" | "tib" => Some(40),
        _ => None,
    };
    let number = number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0);
    let bytes = number.zip(shift).map(|(number, shift)| (number * (1u64 << shift) as f64) as usize);
    bytes.ok_or_else(|| "write a number and its unit, as in 512MB or 4GB".to_owned())
}

fn size(bytes: usize) -> String {
    if bytes >= 1 << 30 {
        format!("{:.1} GiB", bytes as f64 / f64::from(1 << 30))
    } else {
        format!("{} MiB", bytes >> 20)
    }
}

fn of_machine() -> Option<usize> {
    // SAFETY: `sysconf` takes no pointers.
    let [pages, page] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    usize::try_from(pages).ok()?.checked_mul(page.try_into().ok()?)
}

fn of_process() -> Option<usize> {
    let soft = |resource| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointer is to a live `rlimit`.
        (unsafe { libc::getrlimit(resource, &mut limit) } == 0).then_some(limit.rlim_cur as usize)
    };
    [libc::RLIMIT_DATA, libc::RLIMIT_AS].into_iter().filter_map(soft).min()
}

/// `groups` lists the process's control groups. A limit on any group above them holds too.
fn of_cgroups(groups: &str, root: &Path) -> Option<usize> {
    let files = groups.lines().filter_map(|line| match Vec::from_iter(line.splitn(3, ':'))[..] {
        [_, "", path] => Some((root.to_owned(), path, "memory.max")),
        [_, "memory", path] => Some((root.join("memory"), path, "memory.limit_in_bytes")),
        _ => None,
    });
    let files = files.flat_map(|(root, path, file)| {
        Path::new(path.trim_start_matches('/')).ancestors().map(move |group| root.join(group).join(file))
    });
    files.filter_map(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok()).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_needs_its_unit() {
        assert_eq!(["512MB", "1.5g", "2 GiB"].map(parse_size), [Ok(512 << 20), Ok(3 << 29), Ok(2 << 30)]);
        assert!(["512", "GB", "-1GB", "1KB", "infGB", ""].iter().all(|text| parse_size(text).is_err()));
    }

    #[test]
    fn the_least_limit_of_any_enclosing_cgroup_holds() {
        let root = tempfile::tempdir().unwrap();
        let limits = [("a/b/memory.max", "max\n"), ("a/memory.max", "700\n"), ("memory/memory.limit_in_bytes", "900")];
        for (file, limit) in limits.map(|(file, limit)| (root.path().join(file), limit)) {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, limit).unwrap();
        }
        let found = ["0::/a/b\n", "5:cpu:/a\n4:memory:/job\n", "0::/other\n"].map(|own| of_cgroups(own, root.path()));
        assert_eq!(found, [Some(700), Some(900), None]);
    }
}
