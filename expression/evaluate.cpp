#include "expression/evaluate.h"

#include <algorithm>
#include <map>

#include "core/error.h"
#include "expression/emitter.h"
#include "expression/frame.h"

namespace crosswind {
namespace {

// A slot for each column that an expression reads.
class Inputs {
 public:
  Inputs(Program& program, const ExprPtr& expr, const std::function<Shape(ColumnRef)>& shape_of) {
    for_each_column(expr, [&](ColumnRef column) {
      if (!scalars_.contains(column.id)) {
        scalars_[column.id] = Scalar::fresh(program, shape_of(column));
      }
    });
  }

  Scalar operator()(ColumnId id) const { return scalars_.at(id); }

 private:
  std::map<ColumnId, Scalar> scalars_;
};

// Gives whether the expression reads no column, so that each part is looked at once.
bool fold(ExprPtr& expr) {
  if (expr->children.empty()) {
    return expr->kind == ExprKind::Constant;
  }
  ExprList children = expr->children;
  bool constant = true;
  for (ExprPtr& child : children) {
    constant = fold(child) && constant;
  }
  expr = with_children(expr, std::move(children));
  if (constant) {
    try {
      expr = make_constant(evaluate(expr, kPlanningBytes));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Data && error.kind() != ErrorKind::OutOfMemory &&
          error.kind() != ErrorKind::Plugin) {
        throw;
      }
    }
  }
  return constant;
}

}  // namespace

Value evaluate(const ExprPtr& expr, size_t text_bytes) {
  if (expr->kind == ExprKind::Constant) {
    return expr->constant;
  }
  Program program;
  Emitter emitter(program, [](ColumnId) -> Scalar { throw InternalError("not a constant"); });
  const Scalar result = emitter.decode(emitter.value(expr));
  MemoryBudget budget(text_bytes);
  Frame frame(program, FrameLayout::separate(program), 1);
  frame.scratch_text() = StringArena(&budget);
  frame.run(frame.bind(program.instructions(), Simd::Portable), 1);
  return *frame.vector<bool>(result.valid)
             ? load_value(expr->type, result.shape.physical(), frame.vector(result.value))
             : Value::null(expr->type);
}

ExprPtr fold_constants(const ExprPtr& expr) {
  ExprPtr folded = expr;
  fold(folded);
  return folded;
}

std::vector<bool> evaluate_predicate(const ExprPtr& predicate, size_t rows,
                                     const std::function<const Column&(ColumnId)>& column) {
  constexpr size_t kBatch = 512;
  Program program;
  const Inputs inputs(program, predicate, [&](ColumnRef input) {
    return Shape::of(input.type, column(input.id).validity() != nullptr);
  });
  // A column holds its type's physical type, which may be wider than the shape's.
  std::map<ColumnId, Slot> stored;
  Emitter emitter(program, [&](ColumnId id) {
    Scalar input = inputs(id);
    if (!stored.contains(id)) {
      stored[id] = program.add_slot(input.shape.type.physical());
    }
    input.value = program.convert(stored[id], input.shape.physical());
    return input;
  });
  const auto [result, failed] = emitter.attempt(predicate);
  const Slot holds = program.both(emitter.is_true(result), program.negate(failed));

  Frame frame(program, FrameLayout::separate(program), std::min(rows, kBatch));
  const Frame::Routine routine = frame.bind(program.instructions(), simd_of(Settings()));
  std::vector<bool> matches(rows);
  for (size_t first = 0; first < rows; first += kBatch) {
    const size_t count = std::min(kBatch, rows - first);
    for (const auto& [id, slot] : stored) {
      const Column& source = column(id);
      const size_t width = width_of(source.type().physical());
      std::memcpy(frame.vector(slot), static_cast<const char*>(source.data()) + first * width,
                  count * width);
      if (source.validity() != nullptr) {
        std::copy_n(source.validity() + first, count, frame.vector<bool>(inputs(id).valid));
      }
    }
    frame.run(routine, count);
    std::copy_n(frame.vector<bool>(holds), count, matches.begin() + static_cast<ptrdiff_t>(first));
    frame.scratch_text().clear();
  }
  return matches;
}

Bounds bounds_of(const ExprPtr& expr, const std::function<Bounds(ColumnId)>& column) {
  Program program;
  const Inputs inputs(program, expr, [&](ColumnRef input) {
    const Bounds known = column ? column(input.id) : Bounds{};
    Shape shape = Shape::of(input.type, known.nullable);
    if (known.range && !known.range->empty()) {
      shape.range = *known.range;
    }
    return shape;
  });
  const auto [result, failed] = Emitter(program, std::cref(inputs)).attempt(expr);
  return {expr->type.stored_as_integer() ? std::optional(result.shape.range) : std::nullopt,
          result.valid != kTrue, failed != kFalse};
}

}  // namespace crosswind
