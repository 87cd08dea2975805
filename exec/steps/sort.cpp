// Lowers ORDER BY: normalizes the keys, fills a Sorter, and reads it in order.
#include "exec/steps/sort.h"

#include <algorithm>

#include "exec/steps/keys.h"
#include "exec/steps/lowering.h"
#include "exec/steps/top_k_boundary.h"
#include "functions/operator_primitives.h"

namespace crosswind {
namespace {

// Something to compare, which is never NULL.
struct Term {
  Scalar value;
  bool descending = false;
};

// A nullable key is two terms: whether it has a value, and then the value.
std::vector<Term> terms_of(Stream& stream, const std::vector<SortKey>& keys) {
  std::vector<Term> terms;
  for (const SortKey& key : keys) {
    Scalar value = canonical(stream.program(), stream.column(key.column.id));
    if (value.shape.nullable) {
      terms.push_back({stream.emitter().boolean(value.valid), !key.nulls_first});
    }
    value.shape.nullable = false;
    value.valid = kTrue;
    terms.push_back({value, key.descending});
  }
  return terms;
}

// Packs as many terms from the front as fit into one Int64, and removes them.
std::optional<Slot> pack_leading(Program& program, std::span<const Term>& terms) {
  KeyPacking packing;
  std::vector<Scalar> values;
  for (; !terms.empty() && packing.add(terms.front().value.shape); terms = terms.subspan(1)) {
    Scalar value = terms.front().value;
    if (terms.front().descending) {
      // Mirrors the value within its range.
      const auto wide = [&](Int128 bound) { return program.integer(bound, Physical::Int64); };
      const Slot from_top = program.emit(
          primitives::subtract(Physical::Int64),
          {wide(value.shape.range.max), program.convert(value.value, Physical::Int64)});
      value.value =
          program.emit(primitives::add(Physical::Int64), {from_top, wide(value.shape.range.min)});
    }
    values.push_back(value);
  }
  return values.empty() ? std::nullopt : std::optional(packing.pack(program, values));
}

// Removes the terms that the lead decides whole.
Slot emit_lead(Program& program, std::span<const Term>& terms) {
  // A lead of only a NULL flag would tell nothing apart, so it takes in some of the next term.
  const bool flag_first = terms.size() > 1 && terms[0].value.shape.type == kBoolean &&
                          !packing_of({terms[0].value.shape, terms[1].value.shape});
  if (!flag_first) {
    if (const std::optional<Slot> packed = pack_leading(program, terms)) {
      return *packed;
    }
  }
  if (terms.empty()) {
    return program.integer(0, Physical::Int64);
  }
  const auto& [value, descending] = terms[flag_first ? 1 : 0];
  const Physical physical = std::max(value.shape.physical(), Physical::Int64);
  const Slot lead =
      program.emit(primitives::sort_lead(physical),
                   {program.convert(value.value, physical), Immediate{descending ? -1 : 0}});
  if (!flag_first) {
    return lead;
  }
  const Int128 extreme = terms[0].descending ? INT64_MAX : INT64_MIN;
  return program.select(terms[0].value.value, lead, program.integer(extreme, Physical::Int64));
}

class SortedSource : public Source {
 public:
  SortedSource(std::shared_ptr<Sorter> sorter, size_t morsel_size,
               std::span<const Sorter::Entry> entries, Slot address)
      : sorter_(std::move(sorter)),
        entries_(entries),
        morsel_size_(morsel_size),
        address_(address) {}

  // Ends morsels only where the first key changes.
  void align_morsels(const Field& first_key) { aligned_ = first_key; }

  size_t split() override { return (entries_.size() + morsel_size_ - 1) / morsel_size_; }
  std::unique_ptr<Reader> reader(const Frame& frame, size_t /*worker*/) override {
    return std::make_unique<EntryReader>(*this, frame);
  }

 private:
  // A run of equal keys belongs to the morsel in which it starts.
  auto start_of(size_t morsel) const {
    const auto rest = entries_.subspan(std::min(morsel * morsel_size_, entries_.size()));
    if (!aligned_ || morsel == 0) {
      return rest.begin();
    }
    return std::ranges::partition_point(rest, [&](const Sorter::Entry& entry) {
      return aligned_->is_same_in(entry.row, std::prev(rest.begin())->row);
    });
  }

  class EntryReader : public Reader {
   public:
    EntryReader(const SortedSource& source, const Frame& frame) : source_(source), frame_(frame) {}

    void open(size_t morsel) override {
      left_ = {source_.start_of(morsel), source_.start_of(morsel + 1)};
    }

    size_t next() override {
      const size_t rows = std::min(left_.size(), frame_.capacity());
      if (auto* addresses = frame_.vector<Address>(source_.address_)) {
        std::ranges::transform(left_.first(rows), addresses, &Sorter::Entry::row);
      }
      left_ = left_.subspan(rows);
      return rows;
    }

   private:
    const SortedSource& source_;
    const Frame& frame_;
    std::span<const Sorter::Entry> left_;
  };

  std::shared_ptr<Sorter> sorter_;
  std::span<const Sorter::Entry> entries_;
  size_t morsel_size_;
  Slot address_;
  std::optional<Field> aligned_;
};

}  // namespace

SortInput::SortInput(Stream& stream, const std::vector<SortKey>& keys,
                     std::optional<uint64_t> limit)
    : stream_(stream),
      ascending_(keys.empty() || keys[0].descending ? std::nullopt
                                                    : std::optional(keys[0].column.id)),
      limit_(limit),
      top_(std::make_shared<std::vector<Sorter::TopK>>(stream.execution().threads())) {
  Program& program = stream.program();
  const auto word = [](Slot slot) { return Scalar{Shape::of(kBigInt, false), slot}; };

  const std::vector<Term> all_terms = terms_of(stream, keys);
  std::span<const Term> terms = all_terms;
  const Slot lead = emit_lead(program, terms);
  if (limit) {
    const StateId boundary =
        program.add_state([top = top_](size_t worker) { return &(*top)[worker].boundary; });
    stream.filter(program.emit(primitives::within_boundary(), {boundary, lead}));
  }

  carry(word(lead));
  while (!terms.empty()) {
    Term term = terms.front();
    if (const std::optional<Slot> packed = pack_leading(program, terms)) {
      term = {word(*packed)};
    } else {
      terms = terms.subspan(1);
    }
    tie_breakers_.push_back(
        {carry(term.value).offset, term.value.shape.physical(), term.descending});
  }
}

Field SortInput::carry(const Scalar& value) {
  for (size_t i = 0; i < values_.size(); ++i) {
    if (values_[i].value == value.value && values_[i].valid == value.valid &&
        values_[i].shape.nullable == value.shape.nullable) {
      return {value.shape, layout_.fields()[i].offset, layout_.fields()[i].valid_offset};
    }
  }
  values_.push_back(value);
  return layout_.add(value.shape);
}

std::shared_ptr<Sorter> SortInput::run() {
  const auto sorter =
      std::make_shared<Sorter>(stream_.execution(), layout_, 0, tie_breakers_, limit_, top_);
  sorter->emit_append(stream_.program(), layout_, values_);
  stream_.run(sorter);
  return sorter;
}

Stream SortInput::sorted(const std::vector<ColumnRef>& columns) {
  Execution& execution = stream_.execution();
  const Node& node = stream_.owner();
  std::map<ColumnId, Field> fields;
  for (const ColumnRef& column : columns) {
    fields[column.id] = carry(stream_.column(column.id));
  }
  const std::shared_ptr<Sorter> sorter = run();

  const Finalization finalization(execution, node);
  const std::span<const Sorter::Entry> entries = sorter->sort();
  execution.profile_of(node).memory_bytes += entries.size_bytes();
  Stream output(execution, node, entries.size());
  const Slot row = output.program().add_slot(Physical::Int64);
  const auto source =
      std::make_shared<SortedSource>(sorter, execution.morsel_size(entries.size()), entries, row);
  output.set_source(source);
  for (const auto& [id, field] : fields) {
    field.define(output, id, row);
    if (id == ascending_) {
      output.clustering[id] = [source, field] { source->align_morsels(field); };
    }
  }
  return output;
}

Stream lower_sort(Execution& execution, const Node& node, const ColumnSet& needed) {
  const Sort& sort = *node.as<Sort>();
  const std::shared_ptr<TopKBoundary> boundary = TopKBoundary::offer(execution, node);
  Stream input = lower_input(execution, node, 0, needed);
  SortInput rows(input, sort.keys, sort.limit);
  if (boundary) {
    TopKBoundary::follow(boundary, input);
  }
  return rows.sorted(outputs_among(node, needed));
}

}  // namespace crosswind
