// How long a plan's proofs should take on a machine, from the work that they need and the rates of
// the card, the bus and the disk. It leaves out the host's time to make a witness.
#pragma once

#include "backend/plan/memory_plan.h"

namespace grotto::cuda {

// In bytes a second. The defaults are those of PCIe 4 with 16 lanes, and of a modest SSD.
struct Rates {
  double bus = 24e9;
  double disk = 1e9;
};

// How much of a derived key's section G a witness needs. A plain key's proof needs all of H.
struct RowUse {
  double changed_share;  // Of the rows.
  double moved_share;    // Of the bases: those in runs that have a changed row.
};

inline constexpr RowUse kEmptySector{0.565, 0.82};
inline constexpr RowUse kSectorWithData{0.69, 1};  // SnapDeals too.

struct Forecast {
  enum class Limit : uint8_t { gpu, bus, disk };

  static constexpr size_t kOpenRequests = 8;

  double alone = 0;          // The seconds for one job on an idle card.
  double sustained = 0;      // The seconds between proofs, with kOpenRequests kept open.
  Limit limit = Limit::gpu;  // On the sustained time.

  // What one job alone moves.
  double bus_bytes = 0;
  double disk_bytes = 0;

  static Forecast of(const MemoryPlan& plan, const KeyShape& shape, const Room& room,
                     const Rates& rates, RowUse rows);
};

}  // namespace grotto::cuda
