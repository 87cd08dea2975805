#include "functions/plugin_batch.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "functions/plugin_function.h"

namespace crosswind {
namespace {

using OnFailure = PluginFunction::OnFailure;
using Outcome = PluginFunction::Outcome;
using Rows = std::span<const uint32_t>;

bool is_a_rows_fault(const Error& error) {
  return error.kind() == ErrorKind::Plugin && dynamic_cast<const BadResult*>(&error) == nullptr;
}

class Batch {
 public:
  Batch(void* const* operands, QueryContext* query)
      : query_(query),
        function_(
            *std::bit_cast<const PluginFunction*>(*static_cast<const Immediate*>(operands[0]))),
        on_failure_(static_cast<OnFailure>(static_cast<const Immediate*>(operands[1])->value)),
        text_(*static_cast<StringArena*>(operands[2])),
        wanted_(static_cast<const bool*>(operands[3])),
        arguments_(operands + 4),
        outcomes_(static_cast<Outcome*>(arguments_[function_.parameters.size()])),
        results_(arguments_[function_.parameters.size() + 1]) {}

  void run(size_t count) const {
    std::fill_n(outcomes_, count, Outcome::Value);
    std::memset(results_, 0, count * width_of(function_.result.physical()));
    std::vector<uint32_t> rows(count);
    size_t kept = 0;
    for (uint32_t row = 0; row < count; ++row) {
      rows[kept] = row;
      kept += wanted_[row] ? 1 : 0;
    }
    if (kept > 0) {
      call(Rows(rows).first(kept));
    }
  }

 private:
  void call(Rows rows) const {
    try {
      scatter(function_(gather(rows)), rows);
      return;
    } catch (const Error& error) {
      if (on_failure_ == OnFailure::Raise || !is_a_rows_fault(error)) {
        throw;
      }
    }
    if (on_failure_ == OnFailure::FindRows && rows.size() > 1) {
      if (query_ != nullptr) {
        query_->check_cancelled();
      }
      call(rows.first(rows.size() / 2));
      call(rows.subspan(rows.size() / 2));
    } else {
      std::ranges::for_each(rows, [&](uint32_t row) { outcomes_[row] = Outcome::Failed; });
    }
  }

  Chunk gather(Rows rows) const {
    Chunk chunk{.rows = rows.size()};
    for (void* const* argument = arguments_; const Type type : function_.parameters) {
      with_physical(type.physical(), [&]<class T>(T) {
        const auto* values = static_cast<const T*>(*argument++);
        const Block gathered(rows.size() * sizeof(T));
        std::ranges::transform(rows, gathered.as<T>(), [&](uint32_t row) { return values[row]; });
        chunk.columns.emplace_back(type).append(gathered.data(), nullptr, rows.size());
      });
    }
    return chunk;
  }

  void scatter(const Column& column, Rows rows) const {
    with_physical(column.type().physical(), [&]<class T>(T) {
      for (size_t i = 0; i < rows.size(); ++i) {
        T& result = static_cast<T*>(results_)[rows[i]];
        if (column.is_null(i)) {
          outcomes_[rows[i]] = Outcome::Null;
        } else if constexpr (std::is_same_v<T, StringView>) {
          result = text_.keep(column.values<T>()[i]);
        } else if constexpr (std::is_same_v<T, double>) {
          const double value = column.values<T>()[i];
          result = column.type() == kReal ? static_cast<float>(value) : value;
        } else {
          result = column.values<T>()[i];
        }
      }
    });
  }

  QueryContext* query_;
  const PluginFunction& function_;
  OnFailure on_failure_;
  StringArena& text_;
  const bool* wanted_;
  void* const* arguments_;
  Outcome* outcomes_;
  void* results_;
};

}  // namespace

void call_plugin_on_batch(void* const* operands, size_t count, QueryContext* query) {
  Batch(operands, query).run(count);
}

}  // namespace crosswind
