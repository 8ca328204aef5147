#include <memory>

#include "base/file.h"
#include "base/json_outline.h"
#include "cli/processor_lines.h"
#include "filecoin/porep/c1.h"
#include "filecoin/porep/decode.h"
#include "targets.h"

namespace grotto::fuzz {
namespace {

namespace dom = simdjson::dom;

constexpr std::string_view kBulkKey = "bulk";

// Spells out a value. Given an outline, it puts back all that was cut from it.
std::string spell(dom::element value, const JsonOutline* outline, bool is_root = false) {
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
    bool awaits_bulk = is_root;
    for (const auto [key, field] : fields) {
      text.append(key).append(":");
      if (key == kBulkKey && std::exchange(awaits_bulk, false) && field.is_string()) {
        text += outline ? outline->bulk_text() : Json(field, key).text();
      } else {
        text += spell(field, outline);
      }
    }
    return "{" + text + "}";
  }
  return simdjson::minify(value);
}

std::string spell_document(const Json& root, const JsonOutline* outline) {
  dom::parser parser;
  return spell(parser.parse(root.to_json()), outline, true);
}

bool is_printable_ascii(char letter) { return letter >= ' ' && letter <= '~'; }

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

  const auto whole = attempt([&] { return spell_document(JsonDocument(input).root(), nullptr); });
  bool is_bulk_plain = true;
  const auto outlined = attempt([&] {
    const JsonOutline outline(input, kBulkKey);
    const auto bulk = attempt([&] { return outline.bulk_text(); });
    is_bulk_plain = std::ranges::all_of(bulk.value_or(""), is_printable_ascii);
    return spell_document(outline.root(), &outline);
  });
  if (!whole && !is_bulk_plain) return;  // The bulk's letters are for its reader to check.
  require(whole == outlined, "an outline and its pieces say what the whole document says");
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
    for (const ProofKind kind : {ProofKind::porep, ProofKind::snap}) {
      const auto task = attempt([&] { return cli::parse_task_line(kind, *line); });
      if (!task) continue;
      if (const Error* refusal = std::get_if<Error>(&task->request)) {
        check_refusal(*refusal);
        check_answer(cli::failure_line(task->id, refusal->what()), task->id);
      } else if (kind == ProofKind::porep) {
        const std::string& passed_on = std::get<Request>(task->request).vanilla_proof;
        require(JsonDocument(passed_on).root().find("c1out").has_value(), "a C2 task is passed on");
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
