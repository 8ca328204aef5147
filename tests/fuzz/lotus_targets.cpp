#include "filecoin/commitment_cid.h"
#include "frontends/lotus/api_info.h"
#include "frontends/lotus/messages.h"
#include "sectors/expected_sectors.h"
#include "targets.h"

namespace grotto::fuzz {
namespace {

void read_lotus_params(std::string_view params) {
  const lotus::SectorId sector = lotus::SectorId::of_sealing_call(params);
  attempt([&] { return lotus::read_sealing_call(ProofKind::snap, params); });
  if (const auto commit =
          attempt([&] { return lotus::read_sealing_call(ProofKind::porep, params); })) {
    require(commit->miner_id == sector.miner && commit->sector_number == sector.number,
            "a CallID names the sector that is proved");
  }
  for (const ProofKind kind : {ProofKind::wpost, ProofKind::winning}) {
    const auto call = attempt([&] { return lotus::PostCall::read(kind, params); });
    if (!call) continue;
    for (const lotus::PostCall::Sector& challenged : call->sectors) {
      require(std::ranges::max(challenged.challenge.leaves) < call->type.size.nodes(),
              "every challenged leaf is in the sector");
    }
  }
}

}  // namespace

void lotus_call(std::string_view input) {
  for (const auto parse : {lotus::RpcCall::parse, lotus::RpcCall::parse_head}) {
    const auto call = attempt([&] { return parse(input); });
    if (!call) continue;
    require(JsonDocument(call->id).root().to_json().size() <= 256, "an id can be sent back");
    read_lotus_params(call->params);
  }
}

void lotus_text(std::string_view input) {
  attempt([&] { return commitment_in_cid(input, "it"); });
  attempt([&] { return lotus::StoreOfSector::read_all(input); });
  attempt([&] { return sectors::read_expected_sectors(input); });
  if (const auto url = attempt([&] { return lotus::Url::parse(input); }))
    require(lotus::Url::parse(url->text()).text() == url->text(),
            "a URL reads back as it is written");
  if (const auto info = attempt([&] { return lotus::ApiInfo::parse(input); })) {
    require(std::ranges::all_of(info->token, [](char c) { return c > ' ' && c <= '~'; }),
            "a token cannot break out of its header");
  }
}

}  // namespace grotto::fuzz
