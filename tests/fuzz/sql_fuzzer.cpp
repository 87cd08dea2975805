// libFuzzer's target for the parser and the binder. An input is a script, and its later statements
// see the tables that its earlier ones define. Nothing runs. An Error is a right answer to bad
// input; any other exception escapes, and so counts as a crash.
#include <algorithm>
#include <cctype>
#include <cstdint>
#include <memory>
#include <string_view>
#include <variant>

#include "core/error.h"
#include "plan/verify.h"
#include "sql/binder.h"
#include "sql/parser.h"

namespace crosswind::sql {
namespace {

class ScriptBinder {
 public:
  explicit ScriptBinder(std::string_view source) : context_{source, tables_} {}

  void operator()(const ast::QueryPtr& query) { verify(bind_query(*query, context_).plan); }
  void operator()(const ast::Explain& explain) { (*this)(explain.query); }
  void operator()(const ast::Insert& insert) { verify(bind_insert(insert, context_)); }
  void operator()(const ast::Change& change) { verify(bind_change(change, context_)); }
  void operator()(const ast::Copy& copy) { bind_copy(copy, context_); }
  void operator()(const ast::CopyTo& copy) { bind_copy(copy, context_); }
  void operator()(const ast::CreateView& create) { define(bind_create_view(create, context_)); }

  void operator()(const ast::CreateTable& create) {
    const BoundCreateTable bound = bind_create_table(create, context_);
    if (bound.rows) {
      verify(*bound.rows);
    }
    define(bound.definition);
  }

  void operator()(const auto& /*needs_no_binding*/) {}

 private:
  static void verify(const Plan& plan) { verify_plan(plan, PlanStage::Logical); }

  void define(const TableDefinition& definition) {
    validate(definition, tables_);
    tables_.emplace(definition.name, std::make_shared<Table>(Table{definition}));
  }

  Snapshot tables_;
  BindContext context_;
};

// Binding read_parquet or read_csv opens files, and a made-up path could name any on the machine.
bool may_read_files(std::string_view source) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return !std::ranges::search(source, std::string_view("read_"), {}, lower).empty();
}

void bind_script(std::string_view source) {
  ScriptBinder binder(source);
  for (const ast::Statement& statement : parse(source)) {
    std::visit(binder, statement);
  }
}

}  // namespace
}  // namespace crosswind::sql

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view source(reinterpret_cast<const char*>(data), size);
  if (crosswind::sql::may_read_files(source)) {
    return -1;  // Keeps it out of the corpus.
  }
  try {
    crosswind::sql::bind_script(source);
  } catch (const crosswind::Error&) {
    return 0;
  }
  return 0;
}
