// A playback that starts with no answers, and takes each from a recorder as it proves to be needed.
// This is where it is decided what of planning a bundle holds.
#pragma once

#include "engine/bundle/playback.h"
#include "engine/bundle/recorder.h"

namespace crosswind {

class Rehearsal : public Playback {
 public:
  // Spans are rounded to so many digits, since an exact one can give away a withheld bound.
  Rehearsal(const Bundle::State& bundle, const Contents& schema, const Recorder& data,
            int span_digits)
      : Playback(bundle, {}, schema), data_(data), span_digits_(span_digits) {}

  std::optional<Finding> find(const std::string& inquiry, const Look& look) override;
  void settle(Topic topic, Digest question, Numbers& answer) override;
  void settle(Digest question, std::vector<Value>& answer, const Placeholder& withheld) override;

  const RecordedAnswers& answers() const { return answers_; }

 private:
  void keep(Digest question, const std::vector<Value>& values);

  const Recorder& data_;
  int span_digits_;
};

}  // namespace crosswind
