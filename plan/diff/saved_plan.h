// A plan as read from its JSON form, with room for what the diff finds out about each operator.
//
// Operators and their details are not a closed list: any field that is no label and no measurement
// becomes a Term, and is compared.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plan/digest.h"

namespace crosswind::diff {

struct SavedNode;
struct Change;

// One detail of an operator, such as a predicate, a key or a limit.
struct Term {
  std::string field;
  std::string text;
  Digest shape = 0;
  std::vector<const SavedNode*> relations;
  bool ordered = false;
  bool names_columns = false;
  std::optional<uint64_t> filter;  // The join filter that it makes or tests.
  bool changed = false;            // The operator's partner lacks it.

  // Once relations are paired, the same for the same term in either plan.
  Digest key() const;
};

struct SavedNode {
  uint64_t id = 0;
  std::string name;  // Of the operator.
  std::string table;
  std::string alias;
  std::string spread;  // Empty without workers.
  std::vector<Term> terms;
  SavedNode* parent = nullptr;
  std::vector<SavedNode*> inputs;
  SavedNode* built = nullptr;     // One of the inputs.
  SavedNode* sub_plan = nullptr;  // The root of the shared sub-plan that it reads.
  SavedNode* served = nullptr;    // See exchanges.h.
  bool is_pass = false;           // Of predicate transfer.
  size_t query_order = SIZE_MAX;  // Of a leaf.
  size_t side = 0;
  std::span<SavedNode* const> subtree;  // Itself, and then all below it.

  double estimated_rows = 0;
  std::optional<double> rows;
  double time_ms = 0;
  double bytes_sent = 0;  // Of its rows, or to merge the join filters that it makes.
  std::map<std::string, double> counters;
  std::map<std::string, std::string> choices;

  SavedNode* partner = nullptr;
  Digest scope = 0;    // Of the set of paired relations at or below it; zero for none.
  bool moved = false;  // It stands elsewhere than its partner.
  std::vector<Change*> changes;

  bool is_leaf() const { return inputs.empty(); }
  bool is_join() const { return name.ends_with("Join"); }
  bool is_exchange() const { return name == "Exchange" && inputs.size() == 1; }
  // Whether it is a sort that is there only for the merge join above it.
  bool is_enforcer() const;
  bool is_predicate(const Term& term) const;
  // Whether paired relations meet here.
  bool branches() const;
  bool contains(const SavedNode& other) const;
  // The text of the first term of that field, or nothing.
  std::string_view field(std::string_view field_name) const;
  // Zero if it has none of that name.
  double counter(const std::string& counter_name) const;
  // Itself, or the first below it that is no exchange and comes with none.
  const SavedNode& past_exchanges() const;
  // The input whose rows a join keeps or tests, if its inputs cannot change places.
  const SavedNode* preserved() const;
  // Those scanned at or below it.
  std::set<std::string> tables() const;
};

// A join filter, from where it is made to one scan that tests it.
struct FilterEdge {
  SavedNode* source = nullptr;
  Term* made = nullptr;
  SavedNode* target = nullptr;
  Term* tested = nullptr;
  std::string kinds;  // As it ran.

  Digest key() const;
};

class SavedPlan {
 public:
  // Reads a plan or a profile. `what` names it in errors. With `by_text` it ignores identities.
  SavedPlan(std::string_view json, std::string_view what, bool by_text = false);
  SavedPlan(SavedPlan&&) = default;
  SavedPlan& operator=(SavedPlan&&) = default;

  // Makes a shared sub-plan the input of one of its readers.
  void graft(SavedNode& reader);

  std::vector<SavedNode*> roots;  // The plan's own, then shared sub-plans, then passes.
  std::vector<SavedNode*> nodes;  // Each before all that are below it.
  std::vector<FilterEdge> filters;
  bool has_identities = false;
  bool measured = false;
  uint64_t workers = 0;
  double bytes_sent = 0;  // Between them, for whatever purpose.

 private:
  friend class PlanReader;

  void list_nodes();

  std::deque<SavedNode> storage_;
};

using Sides = std::array<SavedPlan, 2>;

}  // namespace crosswind::diff
