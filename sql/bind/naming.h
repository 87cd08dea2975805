// Gives each FROM item of a statement a name of its own, and resolves the names in hints to those.
//
//   select /*+ Leading(t s) */ * from (select /*+ Build(t) */ * from t, u) s, t
//
// Items with one alias are numbered from the outermost query inward, and then in the order in which
// they are bound: here the outer one is `t` and the inner one `t#2`. In a hint an alias means the
// outermost item of that name within the hint's own query, or else within the queries around it. So
// the second hint means `t#2`.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "plan/hints.h"
#include "plan/label.h"

namespace crosswind::sql {

class Naming {
 public:
  // Lasts while a FROM item is bound. Without an alias it is none that a hint could name.
  class Item {
   public:
    Item(Naming& naming, std::string_view alias, std::string_view table);
    ~Item();

   private:
    Naming& naming_;
    std::optional<size_t> enclosing_;
  };

  // Lasts while a query is bound. The source, which its hints are from, must last until finish().
  class Block {
   public:
    Block(Naming& naming, std::span<const Hint> hints, std::string_view source);
    ~Block();

   private:
    Naming& naming_;
  };

  // Hints for the whole statement, from the setting. The text must last until finish().
  explicit Naming(std::string_view setting) : setting_(setting) {}

  // For a leaf that is being made. Its name is final only after finish().
  LabelPtr label_for(const Operator& leaf);
  // What the current item holds so far has become a shared sub-plan, which is within none.
  void note_shared();
  // Completes the labels of the plan, and gives the hints. Throws if one has an unknown name.
  HintsPtr finish(const Plan& plan);

 private:
  // Of positions in `entries_`.
  struct Span {
    bool contains(size_t entry) const { return entry >= begin && entry < end; }

    size_t begin = 0;
    size_t end = SIZE_MAX;
  };

  // A FROM item, or a leaf that is none.
  struct Entry {
    std::shared_ptr<Label> label;
    std::string alias;  // These two are spelled as in a hint.
    std::string table;
    size_t depth = 0;
    Span inner;
    bool is_live = false;  // Some queries are bound twice, and only the last attempt is kept.
  };

  struct Query {
    Span entries;
    size_t parent = 0;
    size_t depth = 0;
    std::vector<Hint> hints;
    std::string_view source;
  };

  size_t add_entry(std::string_view alias, std::string_view table);
  void number_entries(const Plan& plan);
  void resolve_hints(const Query& query, std::vector<Hint>& resolved) const;
  void name_outermost_items(const Query& query, Hint& hint) const;
  const Entry& resolve(const Hint::Argument& name, const Query& query) const;
  const Entry* find(const std::string& alias, Span span) const;
  [[noreturn]] void fail_unknown(const std::string& alias, size_t position, Span span) const;

  std::string_view setting_;
  std::vector<Entry> entries_;
  std::vector<Query> queries_{1};  // The first stands for the whole statement.
  std::optional<size_t> current_item_;
  size_t current_query_ = 0;
  std::map<std::string_view, std::vector<size_t>> by_alias_;  // Each in the order of its numbers.
};

}  // namespace crosswind::sql
