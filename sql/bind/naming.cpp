#include "sql/bind/naming.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "sql/parse/hint_grammar.h"

namespace crosswind::sql {
namespace {

constexpr size_t kMostHints = 10'000;

bool reads_table(const Plan& plan) {
  return std::ranges::any_of(leaves_of(plan),
                             [](const Node* leaf) { return leaf->as<Scan>() != nullptr; });
}

}  // namespace

Naming::Item::Item(Naming& naming, std::string_view alias, std::string_view table)
    : naming_(naming), enclosing_(naming.current_item_) {
  if (!alias.empty()) {
    naming.current_item_ = naming.add_entry(alias, table);
  }
}

Naming::Item::~Item() {
  if (naming_.current_item_ != enclosing_) {
    naming_.entries_[*naming_.current_item_].inner.end = naming_.entries_.size();
  }
  naming_.current_item_ = enclosing_;
}

Naming::Block::Block(Naming& naming, std::span<const Hint> hints, std::string_view source)
    : naming_(naming) {
  const size_t parent = std::exchange(naming.current_query_, naming.queries_.size());
  naming.queries_.push_back({{naming.entries_.size()},
                             parent,
                             naming.queries_[parent].depth + 1,
                             {hints.begin(), hints.end()},
                             source});
}

Naming::Block::~Block() {
  Query& query = naming_.queries_[naming_.current_query_];
  query.entries.end = naming_.entries_.size();
  naming_.current_query_ = query.parent;
}

size_t Naming::add_entry(std::string_view alias, std::string_view table) {
  const LabelPtr within = current_item_ ? entries_[*current_item_].label : nullptr;
  entries_.push_back({std::make_shared<Label>(Label{.within = within}),
                      spelled_for_hints(alias),
                      spelled_for_hints(table),
                      queries_[current_query_].depth,
                      {entries_.size() + 1}});
  return entries_.size() - 1;
}

LabelPtr Naming::label_for(const Operator& leaf) {
  const bool is_item = current_item_ && !std::holds_alternative<Values>(leaf);
  const size_t entry = is_item ? *current_item_ : add_entry({}, {});
  return entries_[entry].label;
}

void Naming::note_shared() {
  for (Entry& entry : std::span(entries_).subspan(*current_item_ + 1)) {
    if (entry.label->within == entries_[*current_item_].label) {
      entry.label->within = nullptr;
    }
  }
}

HintsPtr Naming::finish(const Plan& plan) {
  number_entries(plan);
  std::vector<Hint> hints;
  const auto add_hints = [&](const Query& query) {
    try {
      resolve_hints(query, hints);
    } catch (const ErrorAt& error) {
      throw error.shown_in(query.source);
    }
  };
  std::ranges::for_each(queries_, add_hints);
  if (!setting_.empty() && reads_table(plan)) {
    try {
      add_hints({.hints = showing_errors_in(setting_, [&] { return parse_hints(setting_); }),
                 .source = setting_});
    } catch (const Error& error) {
      throw Error(error.kind(), "in the setting {}, {}", kHints.name, error.what());
    }
  }
  return hints.empty() ? nullptr : std::make_shared<const std::vector<Hint>>(std::move(hints));
}

void Naming::number_entries(const Plan& plan) {
  std::unordered_set<const Label*> live;
  for (const Node* leaf : leaves_of(plan)) {
    const Label* label = label_in(leaf->op)->get();
    while (label != nullptr && live.insert(label).second) {
      label = label->within.get();
    }
  }
  for (size_t i = 0; i < entries_.size(); ++i) {
    entries_[i].is_live = live.contains(entries_[i].label.get());
    if (entries_[i].is_live && !entries_[i].alias.empty()) {
      by_alias_[entries_[i].alias].push_back(i);
    }
  }
  for (auto& [alias, entries] : by_alias_) {
    std::ranges::stable_sort(entries, {}, [&](size_t entry) { return entries_[entry].depth; });
    for (size_t i = 0; i < entries.size(); ++i) {
      entries_[entries[i]].label->name =
          i == 0 ? std::string(alias) : fmt::format("{}#{}", alias, i + 1);
    }
  }
}

void Naming::resolve_hints(const Query& query, std::vector<Hint>& resolved) const {
  if (query.hints.empty() ||
      std::none_of(entries_.data() + query.entries.begin,
                   entries_.data() + std::min(query.entries.end, entries_.size()),
                   [](const Entry& entry) { return entry.is_live; })) {
    return;
  }
  for (Hint hint : query.hints) {
    if (resolved.size() == kMostHints) {
      throw ErrorAt(hint.relations.position, ErrorKind::Unsupported,
                    "the statement has too many hints: the limit is {}", kMostHints);
    }
    std::unordered_set<std::string> seen;
    for_each_name(hint.relations, [&](Hint::Argument& name) {
      // Only the optimizer knows what its rewrites have made.
      if (name.path.size() > 1 || !name.suffix.starts_with('~') ||
          find(name.path[0], {}) != nullptr) {
        name.path = {resolve(name, query).label->name};
      }
      if (!seen.insert(name.path[0] + name.suffix).second) {
        throw ErrorAt(name.position, ErrorKind::Directive, "the hint names {}{} twice",
                      name.path[0], name.suffix);
      }
    });
    if (hint.relations.parts.empty()) {
      name_outermost_items(query, hint);
    }
    resolved.push_back(std::move(hint));
  }
}

void Naming::name_outermost_items(const Query& query, Hint& hint) const {
  std::map<size_t, std::vector<Hint::Argument>> by_depth;
  for (size_t i = 0; i < entries_.size(); ++i) {
    if (const Entry& entry = entries_[i]; query.entries.contains(i) && !entry.label->name.empty()) {
      by_depth[entry.depth].push_back({{entry.label->name}});
    }
  }
  if (by_depth.empty()) {
    throw ErrorAt(hint.relations.position, ErrorKind::Directive,
                  "the hint's query has no FROM item");
  }
  hint.relations.parts = std::move(by_depth.begin()->second);
}

const Naming::Entry& Naming::resolve(const Hint::Argument& name, const Query& query) const {
  const Query* around = &query;
  while (around->depth > 0 && find(name.path[0], around->entries) == nullptr) {
    around = &queries_[around->parent];
  }
  Span span = around->entries;
  const Entry* entry = nullptr;
  for (const std::string& step : name.path) {
    entry = find(step, span);
    if (entry == nullptr) {
      fail_unknown(step, name.position, span);
    }
    span = entry->inner;
  }
  return *entry;
}

// The alias may have its number.
const Naming::Entry* Naming::find(const std::string& alias, Span span) const {
  const size_t mark = alias.ends_with('"') ? std::string::npos : alias.rfind('#');
  const auto entries = by_alias_.find(std::string_view(alias).substr(0, mark));
  if (entries == by_alias_.end()) {
    return nullptr;
  }
  for (size_t number = 1; const size_t entry : entries->second) {
    if (span.contains(entry) &&
        (mark == std::string::npos || alias.substr(mark + 1) == std::to_string(number))) {
      return &entries_[entry];
    }
    ++number;
  }
  return nullptr;
}

void Naming::fail_unknown(const std::string& alias, size_t position, Span span) const {
  std::vector<std::string> names;
  for (size_t i = 0; i < entries_.size(); ++i) {
    const Entry& entry = entries_[i];
    if (!span.contains(i) || entry.label->name.empty()) {
      continue;
    }
    if (entry.table == alias) {
      throw ErrorAt(position, ErrorKind::Directive, "a hint must call {} by its alias, {}", alias,
                    entry.label->name);
    }
    names.push_back(entry.label->name);
  }
  throw ErrorAt(position, ErrorKind::Directive, "the hint names {}, which is in no FROM clause{}{}",
                alias, span.begin > 0 ? " of that subquery" : "", suggestion(alias, names));
}

}  // namespace crosswind::sql
