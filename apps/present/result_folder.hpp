#pragma once

#include <filesystem>
#include <string>

#include "planted/study/json.hpp"
#include "planted/study/load.hpp"

namespace planted::present {

/// Throws InputError if write_result_folder would refuse the folder, or would overwrite an input
/// or `also_written`. It changes nothing. Call it before the run.
void require_result_folder(const std::filesystem::path& folder, const Loaded& loaded,
                           const std::filesystem::path& also_written = {});

/// Replaces an earlier result in the folder by nodes.csv, result.json, a page with its plots, and
/// for a plain factor graph result.MAR and result.PR. `summary` is as summary_json makes it; the
/// page shows its "command", if it has one.
void write_result_folder(const std::filesystem::path& folder, const Loaded& loaded,
                         const Inference& inference, const Json& summary);

}  // namespace planted::present
