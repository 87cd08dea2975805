// A pruning rule for `column % m = r`, which range analysis cannot see into. With m = 100 and
// r = 7, a partition of 120..180 has no such value, and one of 207..207 has no other.
//
//   load 'libmodulo_pruning.so';
//   explain analyze select * from orders where o_orderkey % 100000 = 7;
#include "engine/plugin.h"
#include "plan/pruning.h"

namespace {

using namespace crosswind;

bool is_whole_number(const Expr& expr) {
  return expr.kind == ExprKind::Constant && expr.type.is_integer() && !expr.constant.is_null();
}

bool is_remainder_test(const Expr& test) {
  if (test.kind != ExprKind::Compare || test.comparison != Comparison::Equal) {
    return false;
  }
  const Expr& left = *test.children[0];
  return left.kind == ExprKind::Arithmetic && left.arithmetic == Arithmetic::Modulo &&
         left.children[0]->kind == ExprKind::Column && left.children[0]->type.is_integer() &&
         is_whole_number(*left.children[1]) && left.children[1]->constant.as_integer() > 0 &&
         is_whole_number(*test.children[1]);
}

void judge_by(const Expr& test, const PruningCase& asked) {
  const ColumnId column = test.children[0]->children[0]->column;
  const Int128 modulus = test.children[0]->children[1]->constant.as_integer();
  const Int128 wanted = test.children[1]->constant.as_integer();
  for (size_t partition = 0; partition < asked.verdicts.size(); ++partition) {
    const ChunkStatistics* statistics = asked.statistics(partition, column);
    if (statistics == nullptr) {
      continue;
    }
    const auto [least, greatest] = statistics->range;
    const Int128 first_candidate = least + ((wanted - least) % modulus + modulus) % modulus;
    if (first_candidate > greatest) {
      asked.verdicts[partition] = Verdict::SkippedByFilter;
    } else if (least == greatest && least % modulus == wanted && statistics->nulls == 0 &&
               asked.scan.predicates.size() == 1) {
      asked.verdicts[partition] = Verdict::Matching;
    }
  }
}

void judge(const PruningCase& asked) {
  for (const ExprPtr& predicate : asked.scan.predicates) {
    if (is_remainder_test(*predicate)) {
      judge_by(*predicate, asked);
    }
  }
}

}  // namespace

CROSSWIND_PLUGIN(registry) {
  registry.add(kDisabledPruning, "modulo", "judges `column % m = r` by a partition's bounds",
               judge);
}
