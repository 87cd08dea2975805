#include "optimizer/topdown/partitioner.h"

namespace crosswind {

Partitioner::Partitioner(const JoinGraph& graph) {
  for (const size_t relation : graph.all()) {
    adjacent_.push_back(graph.adjacent(relation));
  }
  for (const auto& [near, far] : graph.hyperedges()) {
    adjacent_[near.lowest()] |= RelationSet::of(far.lowest());
  }
}

void Partitioner::for_each_cut(const RelationSet& set, const Visit& visit) const {
  take_in(set.lowest(), set, set, {}, visit);
}

// Visits the cuts whose second side is within `rest`, has all of `kept_out`, and lacks `relation`.
void Partitioner::take_in(size_t relation, const RelationSet& set, const RelationSet& rest,
                          const RelationSet& kept_out, const Visit& visit) const {
  for (RelationSet pieces = rest - RelationSet::of(relation); !pieces.empty();) {
    const RelationSet piece = piece_of(pieces);
    pieces -= piece;
    if (!piece.contains_all(kept_out)) {
      continue;
    }
    visit(set - piece, piece);
    RelationSet tried = kept_out;
    for (const size_t next : (neighbours(set - piece) & piece) - kept_out) {
      take_in(next, set, piece, tried, visit);
      tried |= RelationSet::of(next);
    }
  }
}

RelationSet Partitioner::neighbours(const RelationSet& set) const {
  RelationSet found;
  for (const size_t relation : set) {
    found |= adjacent_[relation];
  }
  return found;
}

// The connected part of the set that has its lowest relation.
RelationSet Partitioner::piece_of(const RelationSet& set) const {
  RelationSet piece = RelationSet::of(set.lowest());
  for (RelationSet front = piece; !front.empty() && piece != set; piece |= front) {
    front = (neighbours(front) & set) - piece;
  }
  return piece;
}

}  // namespace crosswind
