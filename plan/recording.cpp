#include "plan/recording.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/error.h"

namespace crosswind {
namespace {

// No user sees it. As its one plug-in, a recording goes wherever the connection's settings do.
const Setting kRecording = Setting::choice("recording", {"none"}, "");

// Each run is a verdict and a length.
Numbers runs_of(const Verdicts& verdicts) {
  Numbers runs;
  for (size_t i = 0; i < verdicts.size(); ++i) {
    if (i == 0 || verdicts[i] != verdicts[i - 1]) {
      runs.insert(runs.end(), {static_cast<double>(verdicts[i]), 0});
    }
    ++runs.back();
  }
  return runs;
}

Verdicts verdicts_in(const Numbers& runs, size_t partitions, const Settings& settings) {
  const size_t kinds =
      static_cast<size_t>(Verdict::SkippedByPlugin) + plugin_pruning_rules(settings).size();
  Verdicts verdicts;
  for (size_t i = 0; i + 1 < runs.size(); i += 2) {
    if (runs[i] >= static_cast<double>(kinds) ||
        runs[i + 1] > static_cast<double>(partitions - verdicts.size())) {
      fail_misfit_answer();
    }
    verdicts.insert(verdicts.end(), static_cast<size_t>(runs[i + 1]),
                    static_cast<Verdict>(runs[i]));
  }
  if (verdicts.size() != partitions) {
    fail_misfit_answer();
  }
  return verdicts;
}

Digest digest_of_pruning(const Scan& scan, const Settings& settings) {
  Digest whole = digest(digest_of(scan), digest(settings.text(kPruning)));
  for (const Strategy<PruningRule>* rule : kDisabledPruning.enabled(settings)) {
    whole = digest(whole, digest(rule->name));
  }
  return whole;
}

bool reads_searched_column(const Scan& scan) {
  bool found = false;
  for (const ExprPtr& predicate : scan.predicates) {
    for_each_column(predicate, [&](ColumnRef column) {
      const size_t index = index_in_table(scan, column.id);
      found |= index != TableColumn::kRowId && scan.table->definition.columns[index].searched;
    });
  }
  return found;
}

}  // namespace

double Recording::settled(Topic topic, Digest question, double answer) {
  settle_each(topic, question, {&answer});
  return answer;
}

void Recording::settle_each(Topic topic, Digest question, std::initializer_list<double*> answer) {
  Numbers numbers;
  for (const double* number : answer) {
    numbers.push_back(*number);
  }
  settle(topic, question, numbers);
  if (numbers.size() != answer.size()) {
    fail_misfit_answer();
  }
  for (size_t i = 0; double* number : answer) {
    *number = numbers[i++];
  }
}

Recording* recording_of(const Settings& settings) {
  const auto attached = settings.plugins(kRecording);
  return attached.empty()
             ? nullptr
             : static_cast<const std::shared_ptr<Recording>*>(attached[0].strategy.get())->get();
}

void attach_recording(Settings& settings, std::shared_ptr<Recording> recording) {
  settings.add_plugin(
      kRecording, {.name = "bundle",
                   .strategy = std::make_shared<std::shared_ptr<Recording>>(std::move(recording))});
}

Digest digest_of(const TableDefinition& table) {
  Digest whole = digest(table.name);
  for (const ColumnDefinition& column : table.columns) {
    whole = digest(digest(whole, digest(column.name)),
                   digest(digest(column.type.to_string()), column.not_null));
  }
  for (const size_t column : table.primary_key) {
    whole = digest(whole, column);
  }
  return whole;
}

Digest digest_of(double number) {
  return digest(0, std::bit_cast<uint32_t>(static_cast<float>(std::log1p(number))));
}

Digest digest_of(const ExprPtr& expr, const std::function<size_t(ColumnId)>& label) {
  return digest(
      to_string(expr, [&](ColumnId id) { return fmt::format("#{}", label ? label(id) : id); }));
}

Digest digest_of(const Scan& scan) {
  Digest whole = digest(digest_of(scan.table->definition), scan.table->live_rows());
  for (const ExprPtr& predicate : scan.predicates) {
    whole =
        digest(whole, digest_of(predicate, [&](ColumnId id) { return index_in_table(scan, id); }));
  }
  return whole;
}

void settle_verdicts(const Scan& scan, std::optional<uint64_t> limit, const Settings& settings,
                     Verdicts& verdicts) {
  Recording* recording = recording_of(settings);
  if (recording == nullptr || scan.predicates.empty()) {
    return;
  }
  Numbers runs = runs_of(verdicts);
  recording->settle(
      reads_searched_column(scan) ? Recording::Topic::Searches : Recording::Topic::Partitions,
      digest(digest_of_pruning(scan, settings), limit ? digest(1, *limit) : 0), runs);
  verdicts = verdicts_in(runs, verdicts.size(), settings);
}

void settle_answer(const Aggregate& aggregate, const Scan& scan, const Settings& settings,
                   std::vector<Value>& row) {
  Recording* recording = recording_of(settings);
  if (recording == nullptr) {
    return;
  }
  const auto& outputs = aggregate.outputs;
  Digest question = digest_of_pruning(scan, settings);
  for (const Aggregate::Output& output : outputs) {
    const auto label = [&](ColumnId id) { return index_in_table(scan, id); };
    question = digest(digest(question, digest(to_string(output.accumulator))),
                      digest_of(output.argument, label));
  }
  recording->settle(question, row, [&](size_t position) {
    if (position >= outputs.size()) {
      fail_misfit_answer();
    }
    return Value::null(outputs[position].column.type);
  });
  if (!row.empty() && row.size() != outputs.size()) {
    fail_misfit_answer();
  }
}

void fail_misfit_answer() {
  throw Error(ErrorKind::Data,
              "the bundle is damaged: a recorded answer does not fit its question");
}

}  // namespace crosswind
