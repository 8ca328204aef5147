#include "frontends/lotus/messages.h"

#include "base/json/json_scan.h"
#include "filecoin/commitment_cid.h"
#include "filecoin/snap/update.h"

namespace grotto::lotus {
namespace {

// Counts the items first, so that a long list of small ones costs no memory.
std::vector<JsonSlice> items_of(const JsonSlice& list, size_t least, size_t most) {
  if (const size_t count = list.size(); count < least || count > most) {
    throw bad_input("{} has {} entries, not {}", list.key(), count,
                    least == most ? std::to_string(most) : fmt::format("{} to {}", least, most));
  }
  std::vector<JsonSlice> items;
  list.for_each_item([&](const JsonSlice& item) { items.push_back(item); });
  return items;
}

class Params {
 public:
  Params(std::string_view text, size_t count)
      : items_(items_of(JsonSlice(text, "params"), count, count)) {}

  JsonSlice slice(size_t place, std::string_view name) const {
    return JsonSlice(items_[place].source(), name);
  }
  JsonDocument parsed(size_t place, std::string_view name) const {
    return JsonDocument(items_[place].source(), name);
  }

 private:
  std::vector<JsonSlice> items_;
};

// Go writes an empty list as null.
std::vector<Json> items_or_none(const Json& list) {
  return list.is_null() ? std::vector<Json>() : list.items(list.size());
}

std::string bytes_in(const JsonSlice& slice) {
  if (slice.is_null()) return {};
  return in_context(slice.key(), [&] { return std::string(as_text(slice.base64())); });
}

Fr commitment_in(const Json& cid) { return commitment_in_cid(cid["/"].text(), cid.key()); }

SectorId sector_in(const Json& reference) {
  return {reference["ID"]["Miner"].integer(), reference["ID"]["Number"].integer()};
}

Request read_commit(std::string_view text) {
  const Params params(text, 2);
  const SectorId sector = sector_in(params.parsed(0, "the sector").root());
  return {.kind = ProofKind::porep,
          .vanilla_proof = bytes_in(params.slice(1, "the C1 output")),
          .miner_id = sector.miner,
          .sector_number = sector.number};
}

Request read_update(std::string_view text) {
  const Params params(text, 5);
  const auto commitment = [&](size_t place, std::string_view name) {
    return std::string(as_text(commitment_in(params.parsed(place, name).root()).to_bytes()));
  };
  const SectorSize size =
      SectorSize::of_registered_proof(params.parsed(0, "the sector").root()["ProofType"].integer());
  Request request{.kind = ProofKind::snap,
                  .registered_proof = size.index(),
                  .comm_r_old = commitment(1, "comm_r_old"),
                  .comm_r_new = commitment(2, "comm_r_new"),
                  .comm_d_new = commitment(3, "comm_d_new")};
  const size_t partitions = snap::Shape::of(size).partitions();
  for (const JsonSlice& proof :
       items_of(params.slice(4, "the vanilla proofs"), partitions, partitions))
    request.vanilla_proofs.push_back(bytes_in(proof));
  return request;
}

// Refuse challenges that do not follow from the call's randomness. Their proof would fail, and a
// sound sector would be skipped as faulty.
PostCall::Sector read_challenged(const JsonSlice& slice, const PostCall& call) {
  const JsonDocument document(slice.source(), "a sector");
  const Json sector = document.root();
  const uint64_t number = sector["SectorNumber"].integer();
  return in_context(fmt::format("sector {}", number), [&] {
    if (!call.sectors.empty() && number <= call.sectors.back().challenge.number)
      throw bad_input("it is out of order, or listed twice");
    const auto leaves =
        call.type.challenges(call.randomness, number, call.partition, call.sectors.size());
    if (!std::ranges::equal(sector["Challenge"].items(leaves.size()), leaves, {}, &Json::integer))
      throw bad_input("its challenges are not those that the randomness gives");
    return PostCall::Sector{{number, commitment_in(sector["SealedCID"]), leaves},
                            sector["Update"].boolean(),
                            sector.to_json()};
  });
}

}  // namespace

RpcCall RpcCall::parse(std::string_view text) {
  constexpr size_t kLongestId = 256;
  const JsonObject fields{JsonSlice(text, "the call")};
  const JsonDocument small_fields(fields.without({"params"}), "the call");
  const std::string id = small_fields.root()["id"].to_json();
  if (id.size() > kLongestId) throw bad_input("its id is longer than {} bytes", kLongestId);
  const std::optional<JsonSlice> params = fields.find("params");
  return {id, std::string(small_fields.root()["method"].text()), params ? params->source() : "[]"};
}

// Lotus writes the id and the method before the parameters.
RpcCall RpcCall::parse_head(std::string_view head) {
  constexpr std::string_view kKey = R"("params":)";
  const size_t key = head.find(kKey);
  if (key == std::string_view::npos) throw bad_input("the call does not start as Lotus's do");
  const size_t params = key + kKey.size();
  RpcCall call = parse(fmt::format("{}[]}}", head.substr(0, params)));
  call.params = head.substr(params);
  return call;
}

SectorId SectorId::of_sealing_call(std::string_view params) {
  try {
    const std::string_view rest = params.substr(std::min(params.find('{'), params.size()));
    return sector_in(JsonDocument(rest.substr(0, end_of_json_value(rest, 0))).root());
  } catch (const Error&) {
    return {};
  }
}

Request read_sealing_call(ProofKind kind, std::string_view params) {
  switch (kind) {
    case ProofKind::porep:
      return read_commit(params);
    case ProofKind::snap:
      return read_update(params);
    case ProofKind::wpost:
    case ProofKind::winning:
      break;
  }
  throw std::logic_error("a PoSt is not a sealing call");
}

PostCall PostCall::read(ProofKind kind, std::string_view text) {
  const bool names_partition = post::window_or_winning(kind, true, false);
  const Params params(text, names_partition ? 5 : 4);
  const uint64_t partition =
      names_partition ? params.parsed(3, "the partition").root().integer() : 0;
  if (partition > UINT32_MAX) throw bad_input("the partition, {}, is too large", partition);
  const std::string randomness = bytes_in(params.slice(names_partition ? 4 : 3, "the randomness"));
  PostCall call{post::PostType::of(kind, params.parsed(0, "the proof type").root().integer()),
                params.parsed(1, "the miner").root().integer(),
                {},
                static_cast<uint32_t>(partition),
                decode_element(as_bytes(randomness), "the randomness")};
  for (const JsonSlice& sector :
       items_of(params.slice(2, "the sectors"), 1, call.type.most_sectors()))
    call.sectors.push_back(read_challenged(sector, call));
  return call;
}

std::vector<StoreOfSector> StoreOfSector::read_all(std::string_view result) {
  const JsonDocument document(result, "the list of stores");
  std::vector<StoreOfSector> stores;
  for (const Json& entry : items_or_none(document.root())) {
    StoreOfSector& store = stores.emplace_back();
    store.id = entry["ID"].text();
    for (const Json& url : items_or_none(entry["BaseURLs"]))
      store.base_urls.emplace_back(url.text());
  }
  return stores;
}

}  // namespace grotto::lotus
