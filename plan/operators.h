// The relational operators. Logical and physical plans share all of them but the joins: a planner
// turns each Join into a PhysicalJoin.
//
// Columns have query-wide ids and no positions. An operator passes on all columns of its inputs
// unless it says otherwise, and executors carry only those that something above reads.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "catalog/table.h"
#include "expression/aggregate.h"
#include "expression/expression.h"
#include "plan/window.h"

namespace crosswind {

struct TableColumn {
  // The index of the row id, a BIGINT that is unique within the table.
  static constexpr size_t kRowId = SIZE_MAX;

  ColumnRef column;
  size_t index = 0;  // In the table's definition.
};

// A join filter holds the values of some keys in the rows of a join's build side, or of a transfer
// pass. A scan may use it to drop rows whose columns have a NULL or are not among those values.
using JoinFilterId = uint32_t;

struct JoinFilterSource {
  JoinFilterId id = 0;
  std::vector<size_t> keys;  // Among those of the join, with NullMatch::Never, or of the pass.
  bool bounds_only = false;  // It holds only their minimum and maximum.
  bool merged = false;       // Each worker makes a part, and all take the union.
};

struct JoinFilterTarget {
  // What the scan may do about how well the filter works.
  enum class Use : uint8_t { Fixed, Reordered, ReorderedAndPaused };

  JoinFilterId id = 0;
  std::vector<ColumnId> columns;  // Of the scan, each comparable to its key without a cast.
  Use use = Use::Fixed;
};

// Names the rows of a table that the transfer passes so far have kept. They meet the predicates.
using SurvivorsId = uint32_t;

struct ScanPruning;  // See plan/pruning.h.

// What hints and traces call a leaf of the plan: see plan/label.h. Only planning needs it.
struct Label;
using LabelPtr = std::shared_ptr<const Label>;

struct Scan {
  TablePtr table;
  std::string alias;
  std::vector<TableColumn> columns;  // Including those that only the predicates read.
  ExprList predicates;
  std::vector<JoinFilterTarget> join_filters;
  std::optional<SurvivorsId> survivors;  // It reads only those, once a pass has kept any.
  // Those of the predicates that may be left untested, since a join or filter above implies them.
  ExprList implied;
  std::shared_ptr<const ScanPruning> pruning;  // What the planner found, if it pruned.
  // The table's segmentation keys. Their column ids are positions in its definition.
  ExprList segment_keys;
  LabelPtr label;
};

// Literal rows, each value of its column's type. One row of no columns is a SELECT without FROM.
struct Values {
  std::vector<ColumnRef> columns;
  std::vector<std::vector<Value>> rows;
  LabelPtr label;
};

// Reads one of Plan::shared, which runs once however many scans read it.
struct SharedScan {
  struct Output {
    ColumnRef column;
    ColumnId source = 0;  // As the shared sub-plan calls it.
  };

  size_t index = 0;
  std::vector<Output> columns;
  bool pinned = false;  // The query asked for MATERIALIZED, or a hint needs it so.
  LabelPtr label;
};

struct Filter {
  ExprList predicates;  // Conjuncts.
};

// Adds computed columns. An expression reads only the input's columns, not its neighbours.
struct Map {
  struct Output {
    ColumnRef column;
    ExprPtr expression;
  };

  std::vector<Output> columns;
};

// Semi, Anti and Mark pass on only the left input's columns. A RIGHT JOIN is a Left, swapped.
enum class JoinKind : uint8_t {
  Inner,
  Left,
  Full,
  Semi,
  Anti,
  Mark,    // Each left row once, with a BOOLEAN: see Mark.
  Single,  // Left, but a second match is an error: a scalar subquery.
};

constexpr bool passes_on_right(JoinKind kind) {
  return kind != JoinKind::Semi && kind != JoinKind::Anti && kind != JoinKind::Mark;
}

// The OR of `test` over the matching right rows, in three-valued logic; FALSE if none matches.
// For `x IN (SELECT y ... WHERE p)` the test is x = y and the join's predicate p. EXISTS has none.
struct Mark {
  ColumnRef column;
  ExprPtr test;  // Null stands for TRUE.
};

// As the binder makes it, the right input may read columns of the left: a dependent join.
// Unnesting removes all such references.
struct Join {
  JoinKind kind = JoinKind::Inner;
  ExprList predicates;
  std::optional<Mark> mark;
};

enum class Side : uint8_t { Left, Right };
enum class NullMatch : uint8_t { Never, Always };  // `=`, and IS NOT DISTINCT FROM.

// Two expressions, one over each input, comparable as in a Compare.
struct JoinKey {
  ExprPtr left;
  ExprPtr right;
  NullMatch nulls = NullMatch::Never;
};

// How a search would have a join's inputs meet on several workers.
struct Movement {
  enum class Kind : uint8_t { Open, BroadcastBuild, Hash };

  Kind kind = Kind::Open;
  size_t key = 0;  // That both inputs are hashed on.
};

// How a probe row finds its matches among the built ones. Each is right for rows in any order.
enum class JoinAlgorithm : uint8_t {
  Hash,
  Merge,        // By walking along the first key, on which both inputs are expected to ascend.
  NestedLoops,  // By trying them all. It has no keys.
};

// Mark and Single joins build their right input. Executors hash on a mark's test too if it is an
// equality between the inputs, as far as NULLs allow.
struct PhysicalJoin {
  JoinKind kind = JoinKind::Inner;
  Side build = Side::Right;
  std::vector<JoinKey> keys;
  ExprList residual;
  std::optional<Mark> mark;
  std::vector<JoinFilterSource> join_filters;
  Movement movement;
  JoinAlgorithm algorithm = JoinAlgorithm::Hash;
};

// How a row finds its group. Each is right for any data.
enum class GroupingAlgorithm : uint8_t {
  Hash,
  Streaming,  // The input is expected to ascend on one of the keys, so groups are done in turn.
  GroupJoin,  // Each row that the join below builds is one group, so its table serves both.
};

// Passes on only its keys, under the same ids, and its outputs. With no keys it gives exactly one
// row; with no outputs it is DISTINCT.
struct Aggregate {
  struct Output {
    ColumnRef column;  // Of accumulated_type().
    Accumulator accumulator = Accumulator::Count;
    ExprPtr argument;
    bool distinct = false;  // Only in logical plans: it is rewritten into two groupings.
  };

  std::vector<ColumnRef> keys;
  std::vector<Output> outputs;
  // It has keys, and may give a group in several parts, which a grouping above merges.
  bool partial = false;
  bool may_rest = false;  // If it is partial: whatever `pushdown` says.
  GroupingAlgorithm algorithm = GroupingAlgorithm::Hash;
};

// Its order lasts through Limit, Map, Filter and Fetch. With a limit it is a top-k.
struct Sort {
  std::vector<SortKey> keys;
  std::optional<uint64_t> limit;
};

struct Limit {
  std::optional<uint64_t> count;
  uint64_t offset = 0;
};

// Passes on only its own columns. sources[i][c] is column c in input i, of the same type.
struct UnionAll {
  std::vector<ColumnRef> columns;
  std::vector<std::vector<ColumnId>> sources;
};

// Copies of a RecursiveUnion keep its id, so a LastRound belongs to the nearest one that runs it.
using RecursionId = uint32_t;

// The rows of its first input, and then those of its second, round after round until one adds
// none. Columns and sources are as in a UnionAll.
struct RecursiveUnion {
  RecursionId id = 0;
  std::vector<ColumnRef> columns;
  std::vector<std::vector<ColumnId>> sources;
  bool distinct = false;  // A row that it has given is not added again.
};

// Below the second input of a RecursiveUnion: the rows that its last round added, with a column
// for each of its own.
struct LastRound {
  RecursionId id = 0;
  std::vector<ColumnRef> columns;
  LabelPtr label;
};

// Gives each row `count` times, in order, and numbers the copies from zero. Both are BIGINTs. A
// count that is NULL or negative gives none.
struct Repeat {
  ExprPtr count;
  ColumnRef number;
};

// Adds columns of a table, looked up by row id; all NULL where that is NULL.
struct Fetch {
  TablePtr table;
  ColumnRef row_id;
  std::vector<TableColumn> columns;
};

// Moves rows between workers. Each row goes to one of them, unless it is broadcast.
struct Exchange {
  enum class Kind : uint8_t {
    Gather,     // To the first worker.
    Merge,      // Likewise, keeping `order`. With none, each worker's rows follow those before.
    Broadcast,  // To all.
    Hash,       // By `keys`.
    Split,      // Nothing moves: of rows that several workers have, each keeps what Hash gives it.
    Range,      // By `order`, so that a worker's rows come before those of the next.
  };

  // What a Hash right below a join does beyond hashing.
  struct JoinRole {
    bool builds = false;
    // Rows with a frequent key. Those of the build side go to all workers, and the others stay.
    ExprPtr heavy;
    // If the build side proves to have no more rows than this, all rows count as heavy.
    std::optional<uint64_t> broadcast_up_to;
  };

  Kind kind = Kind::Gather;
  ExprList keys;
  uint32_t shards = 1;  // Rows go where those of a table with so many shards lie.
  std::vector<SortKey> order;
  JoinRole role;
};

using Operator =
    std::variant<Scan, Values, SharedScan, Filter, Map, Join, PhysicalJoin, Aggregate, Sort, Limit,
                 Window, UnionAll, RecursiveUnion, LastRound, Repeat, Fetch, Exchange>;

}  // namespace crosswind
