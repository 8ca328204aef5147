#include <memory>

#include "base/json/json_outline.h"
#include "base/os/file.h"
#include "filecoin/porep/c1.h"
#include "filecoin/porep/decode.h"
#include "frontends/damocles/processor_lines.h"
#include "targets.h"

namespace grotto::fuzz {
namespace {

namespace dom = simdjson::dom;

// Spells out a value. Given an outline, it puts back the pieces that were cut from it.
std::string spell(dom::element value, const JsonOutline* outline) {
  std::string text;
  if (dom::array items; value.get(items) == simdjson::SUCCESS) {
    for (const dom::element item : items) {
      if (!item.is_object()) {
        text += spell(item, outline) + ",";
      } else {
        text += outline ? outline->open({item, ""}).root().to_json() : simdjson::minify(item);
      }
    }
    return "[" + text + "]";
  }
  if (dom::object fields; value.get(fields) == simdjson::SUCCESS) {
    for (const auto [key, field] : fields)
      text.append(key).append(":").append(spell(field, outline));
    return "{" + text + "}";
  }
  return simdjson::minify(value);
}

std::string spell_document(const Json& root, const JsonOutline* outline) {
  dom::parser parser;
  return spell(parser.parse(root.to_json()), outline);
}

// Holds each way of reading a slice to what the parser makes of the same text, if that is JSON.
void check_slice(const JsonSlice& slice, const std::optional<Json>& parsed) {
  const auto bytes = attempt([&] { return slice.bytes(); });
  const auto decoded = attempt([&] { return std::string(as_text(slice.base64())); });
  const auto lenient = attempt([&] { return std::string(as_text(slice.lenient_base64())); });
  const auto size = attempt([&] { return slice.size(); });
  const auto object = attempt([&] { return JsonObject(slice); });
  require(!decoded || decoded == lenient, "lenient base64 includes standard base64");
  if (!parsed) {
    require(!bytes, "malformed JSON is not an array of bytes");
    require(!object || !attempt([&] { return JsonDocument(object->without({})); }),
            "taking an object apart does not mend it");
    return;
  }

  require(bytes == attempt([&] { return std::string(as_text(parsed->bytes())); }),
          "a slice has the same bytes");
  require(decoded == attempt([&] { return std::string(as_text(from_base64(parsed->text()))); }),
          "a slice has the same base64");
  require(size == attempt([&] { return parsed->size(); }), "a slice has as many items");
  require(object.has_value() == parsed->to_json().starts_with('{'), "a slice is an object alike");
  if (!object) return;
  require(JsonDocument(object->without({})).root().to_json() == parsed->to_json(),
          "an object's fields are all there");
  const auto bulk = object->find("bulk");
  require(bulk.has_value() == parsed->find("bulk").has_value(), "a slice has the same keys");
  if (bulk) check_slice(*bulk, parsed->find("bulk"));
}

void check_answer(const std::string& line, uint64_t id) {
  require(line.find('\n') == std::string::npos, "an answer is one line");
  require(JsonDocument(line).root()["id"].integer() == id, "an answer is JSON with the task's id");
}

}  // namespace

void base64(std::string_view input) {
  const auto bytes = attempt([&] { return from_base64(input); });
  require(as_text(from_base64(to_base64(as_bytes(input)))) == input,
          "base64 decodes to its source");
  if (!bytes || bytes->size() == 0) return;

  // The last letter may differ in bits that stand for nothing.
  std::string text = to_base64(*bytes);
  const size_t start = input.find_first_not_of(" \t\r\n");
  const size_t last = text.find_last_not_of('=');
  if (text.ends_with('=') && input[start + last] != '=') text[last] = input[start + last];
  require(input.substr(start).starts_with(text), "only base64 is decoded");
}

void json_outline(std::string_view input) {
  // The limit on nesting applies to the outline and to each piece, so there the two differ.
  if (input.size() >= simdjson::DEFAULT_MAX_DEPTH) return;

  const JsonSlice slice(input);
  if (without_bom(slice.source()) != slice.source()) return;  // A second mark is passed over too.

  const auto document = attempt([&] { return JsonDocument(input); });
  const auto parsed = document ? std::optional(document->root()) : std::nullopt;
  const auto outlined = attempt([&] {
    const JsonOutline outline(slice);
    return spell_document(outline.root(), &outline);
  });
  require(outlined == (parsed ? std::optional(spell_document(*parsed, nullptr)) : std::nullopt),
          "an outline and its pieces say what the whole document says");
  check_slice(slice, parsed);
}

void c1(std::string_view input) {
  const Request request{.vanilla_proof = std::string(input)};
  const auto statement = attempt([&] { return porep::decode(request); });
  if (!statement) return;
  const Statement again = porep::decode({.vanilla_proof = porep::write_c1(porep::read_c1(input))});
  require(again.partitions[0].public_inputs == statement->partitions[0].public_inputs,
          "a C1 output means the same when written out again");
}

void processor_lines(std::string_view input) {
  std::string stream(input);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      fmemopen(stream.data(), stream.size(), "r"), std::fclose);
  std::string lines;
  while (const auto line = cli::read_task_line(file.get())) {
    lines += *line + "\n";
    for (const ProofKind kind : kProofKinds) {
      const auto task = attempt([&] { return cli::parse_task_line(kind, *line); });
      if (!task) continue;
      if (const Error* refusal = std::get_if<Error>(&task->request)) {
        check_refusal(*refusal);
        check_answer(cli::failure_line(task->id, refusal->what()), task->id);
      } else if (const auto* order = std::get_if<sectors::PostOrder>(&task->request)) {
        require(order->type.circuit().kind == kind && !order->sectors.empty(),
                "a PoSt task is of its stage, and has a sector");
      } else if (kind == ProofKind::porep) {
        const std::string& passed_on = std::get<Request>(task->request).vanilla_proof;
        require(JsonObject(JsonSlice(passed_on)).find("c1out").has_value(),
                "a C2 task is passed on");
        c1(passed_on);
      } else {
        require(std::get<Request>(task->request).vanilla_proofs.size() <= cli::kMostSnapPartitions,
                "a SnapDeals task is within its limit");
      }
    }
  }
  require(lines == input || lines == stream + "\n", "every byte is in a line");
}

}  // namespace grotto::fuzz
