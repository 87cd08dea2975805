// Bundles: what planning some queries learnt of a database, with which their plans can be made
// again where the data is not. docs/bundles.md lists what each form holds.
//
//   const crosswind::Bundle made = connection.bundle({{"q", "select ..."}});
//   made.write("q.json");
//
//   crosswind::Connection elsewhere{crosswind::Database()};
//   elsewhere.use_bundle(crosswind::Bundle::read("q.json"), {.factor = 1000});
//   elsewhere.plan("select ...");
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace crosswind {

struct BundledQuery {
  std::string name;
  std::string text;
  std::string fingerprint;  // Of its plan on the data. Connection::bundle() fills it in.
};

struct BundleOptions {
  bool samples = false;    // It holds each table's sample of rows.
  bool anonymous = false;  // It holds only cardinalities. Its user brings schema and queries.
};

// How many times as many rows the tables are to have.
struct BundleScale {
  double factor = 1;
  std::map<std::string, double> tables;  // Those with a factor of their own.
};

// Immutable, and cheap to copy.
class Bundle {
 public:
  // Both throw Error(Data) for what is no bundle, is damaged, or is of a newer version.
  static Bundle parse(std::string_view json);
  static Bundle read(const std::filesystem::path& file);

  std::string json() const;
  void write(const std::filesystem::path& file) const;

  bool is_anonymous() const;
  // In an anonymous bundle they have only their fingerprints.
  const std::vector<BundledQuery>& queries() const;

  struct State;
  explicit Bundle(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  const State& state() const { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace crosswind
