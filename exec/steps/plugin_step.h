// A call of a plug-in's function is a step of its own, since there is no bitcode to fuse it into a
// compiled loop. Its operator's profile counts the rows that it was handed.
#pragma once

#include "exec/steps/stream.h"

namespace crosswind {

BatchStep plugin_step(const Instruction& call, const Stream& stream);

}  // namespace crosswind
