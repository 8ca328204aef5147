#include "backend/cuda/pipeline.h"

#include "backend/cuda/quotient/derivative.h"
#include "backend/cuda/quotient/quotient.h"

namespace grotto::cuda {

void upload(Transfer& transfer, const ProvingKey& key, const KeyTables& tables) {
  const KeyShape& shape = key.shape();
  upload(transfer, shape.circuit, tables.rows);
  switch (shape.form()) {
    case KeyForm::plain:
      upload(transfer, std::get<QuotientNtts>(tables.for_scalars));
      break;
    case KeyForm::derived:
      upload(transfer, key.read_reference(), std::get<DerivativeTables>(tables.for_scalars));
  }
  for (size_t i = 0; i < kSumCount; ++i) {
    if (const auto& variables = shape.sections[i].variables)
      upload(transfer, *variables, tables.variables_with_bases[i]);
  }
}

// A partition's two calls usually follow one another, and a WindowPoSt's witness takes 4 GiB, so
// the first leaves it at the start of the workspace for the second.
void Pipeline::place_first_witness(const SharedWitness& witness, const DeviceWitness& place) const {
  if (std::exchange(workspace.witness_at_start, {}).lock() != witness)
    send(transfer, stream(), *witness, place);
}

void Pipeline::free_the_buffers() const {
  const MemoryPlan& plan = store.plan;
  feed.take_buffers(
      workspace.memory.subspan(plan.buffers_offset(), MemoryPlan::kBuffers * plan.buffer_size));
}

}  // namespace grotto::cuda
