//! Which conditions belong in a `WHERE`, where a warehouse can skip partitions by them.

use crate::plan::{Expr, Function, Node, Piece, Scope};

/// The scope with only the terms of its filter that bound a time, and the rest of that filter. Checks that differ
/// only in the rest can share a scan at no cost.
pub fn split(scope: &Scope) -> (Scope, Option<Expr>) {
    let terms = match &scope.filter {
        Some(Expr { node: Node::And(terms), .. }) => terms.iter().collect(),
        whole => Vec::from_iter(whole),
    };
    // A term that can fail must stay behind those before it.
    let moves = |(index, term): &(usize, &Expr)| bounds_time(term) && (*index == 0 || !term.can_fail());
    let (bounds, rest): (Vec<_>, Vec<_>) = terms.into_iter().enumerate().partition(moves);
    let joined = |terms: Vec<(usize, &Expr)>| {
        (!terms.is_empty()).then(|| Expr::all(terms.into_iter().map(|(_, term)| term.clone())))
    };
    (Scope { table: scope.table.clone(), filter: joined(bounds) }, joined(rest))
}

fn bounds_time(term: &Expr) -> bool {
    let is_time = |expr: &Expr| expr.contains(&|part| matches!(part.node, Node::Column(_)) && part.ty.is_temporal());
    match &term.node {
        Node::Compare(_, left, right) => is_time(term) && (left.columns().is_empty() || right.columns().is_empty()),
        Node::InList(operand, _) => is_time(operand),
        Node::And(terms) => terms.iter().any(bounds_time),
        Node::Or(terms) => {
            terms.iter().any(bounds_time)
                && terms.iter().all(|term| bounds_time(term) || matches!(term.node, Node::IsNull(_)) && is_time(term))
        }
        Node::Call(Function::Verbatim(verbatim), _) => {
            let is_pseudo_column =
                |text: &str| ["_PARTITION", "_TABLE_SUFFIX"].iter().any(|name| text.to_uppercase().contains(name));
            is_time(term)
                || verbatim.pieces.iter().any(|piece| matches!(piece, Piece::Text(text) if is_pseudo_column(text)))
        }
        _ => false,
    }
}
