// Runs sqllogictest files, each on a fresh database under every planner and executor.
//
//   sqllogictest [--set NAME=VALUE ...] FILE_OR_FOLDER ...
//
// Those runs also take turns through the values of `sip`, `pushdown`, `pruning` and
// `redistribution`, and the first has three workers. Setting any of these runs only that value.
// The last two save each query's plan and run that. `--set replay=N` has all do so, with plans that
// are made for N workers.
// Exits with 1 if any record fails, and with 2 on bad usage.
#include <algorithm>
#include <cstdio>
#include <map>
#include <span>
#include <utility>

#include "tests/cluster/local_workers.h"
#include "tests/sqllogictest/check.h"

namespace crosswind::sqllogictest {
namespace {

namespace fs = std::filesystem;
using Configuration = std::map<std::string, std::string>;

struct Arguments {
  Configuration settings;
  std::vector<fs::path> files;
};

std::vector<fs::path> files_under(const fs::path& path) {
  if (!fs::is_directory(path)) {
    return {path};
  }
  std::vector<fs::path> files;
  for (const fs::path& file : fs::recursive_directory_iterator(path)) {
    if (file.extension() == ".slt" || file.extension() == ".test") {
      files.push_back(file);
    }
  }
  std::ranges::sort(files);
  return files;
}

Arguments parse_arguments(std::span<char*> words) {
  Arguments arguments;
  for (size_t i = 0; i < words.size(); ++i) {
    if (std::string_view(words[i]) != "--set") {
      std::ranges::copy(files_under(words[i]), std::back_inserter(arguments.files));
      continue;
    }
    const std::string assignment = ++i < words.size() ? words[i] : "";
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      throw Error(ErrorKind::Setting, "--set needs NAME=VALUE");
    }
    arguments.settings[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  if (arguments.files.empty()) {
    throw Error(ErrorKind::Setting,
                "usage: sqllogictest [--set NAME=VALUE ...] FILE_OR_FOLDER ...");
  }
  return arguments;
}

std::vector<Configuration> crossed(const Configuration& fixed) {
  std::vector<Configuration> configurations = {fixed};
  for (const Setting* axis : all_settings()) {
    if ((axis->name != "planner" && axis->name != "executor") || fixed.contains(axis->name)) {
      continue;
    }
    for (Configuration& configuration : std::exchange(configurations, {})) {
      for (const std::string& choice : axis->choices) {
        configuration[axis->name] = choice;
        configurations.push_back(configuration);
      }
    }
  }
  // Compiling is slow, auto is push on so few rows, and the baselines' plans have no other
  // operators than the searches' have.
  std::erase_if(configurations, [&](const Configuration& one) {
    return !fixed.contains("executor") && !fixed.contains("planner") &&
           (one.at("executor") == "jit" || one.at("executor") == "auto") &&
           one.at("planner") != "bottomup" && one.at("planner") != "topdown";
  });
  return configurations;
}

// To cross these too would take too long.
std::vector<Configuration> with_strategies(std::vector<Configuration> configurations) {
  for (const Setting* strategy : all_settings()) {
    const std::string& name = strategy->name;
    const size_t count = strategy->choices.size();
    const bool rotates =
        name == "sip" || name == "pushdown" || name == "pruning" || name == "redistribution";
    for (size_t i = 0; rotates && i < configurations.size(); ++i) {
      // It skips a value in each round, so as not to keep step with the others.
      const size_t turn = name == "pruning" ? i + i / count : i;
      configurations[i].emplace(name, strategy->choices[turn % count]);
    }
  }
  if (configurations.size() > 1) {
    configurations[0].emplace("workers", "3");
    configurations.rbegin()[0].emplace("replay", "0");
    configurations.rbegin()[1].emplace("replay", "2");
  }
  return configurations;
}

// Gives the number of records that fail.
size_t run_file(const fs::path& file, const std::vector<Record>& records,
                const Configuration& configuration) {
  Connection connection{Database()};
  std::string label;
  std::optional<std::string> replay;
  for (const auto& [name, value] : configuration) {
    if (name == "replay") {
      replay = value;
    } else {
      connection.set(name, value);
    }
    label += fmt::format(" {}={}", name, value);
  }
  const LocalWorkers local(std::stoul(connection.get("workers")));
  connection.use_workers(local.cluster);
  size_t failures = 0;
  for (const Record& record : records) {
    if (const std::optional<std::string> failure = check(record, connection, replay)) {
      ++failures;
      fmt::print("{}:{}:{}\n{}\n{}\n\n", file.string(), record.line, label, record.sql, *failure);
    }
  }
  fmt::print("{} {}{}: {} of {} records pass\n", failures == 0 ? "ok  " : "FAIL",
             file.filename().string(), label, records.size() - failures, records.size());
  return failures;
}

int run(const Arguments& arguments) {
  size_t failures = 0;
  for (const fs::path& file : arguments.files) {
    const std::vector<Record> records = read_records(file);
    for (const Configuration& configuration : with_strategies(crossed(arguments.settings))) {
      failures += run_file(file, records, configuration);
    }
  }
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace crosswind::sqllogictest

int main(int count, char** words) {
  using namespace crosswind::sqllogictest;
  // What was printed before a crash shows where it happened.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    return run(parse_arguments({words + 1, words + count}));
  } catch (const crosswind::Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
