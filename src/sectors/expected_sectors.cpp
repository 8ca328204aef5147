#include "sectors/expected_sectors.h"

#include <charconv>
#include <ranges>

#include "base/error.h"
#include "base/os/file.h"
#include "filecoin/commitment_cid.h"

namespace grotto::sectors {
namespace {

using Cells = std::vector<std::string_view>;

// The CID of every comm_r starts so.
constexpr std::string_view kSealedCidStart = "bagboea4b5abc";

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kPadding = " \t\r\"";
  text.remove_prefix(std::min(text.find_first_not_of(kPadding), text.size()));
  return text.substr(0, text.find_last_not_of(kPadding) + 1);
}

// The likeliest comes first: a CSV file may have colons in its dates, and spaces in its header.
char separator_of(std::string_view line) {
  for (const char separator : {'\t', '|', ';', ',', ':'}) {
    if (line.find(separator) != std::string_view::npos) return separator;
  }
  return ' ';
}

Cells cells_of(std::string_view line, char separator) {
  Cells cells;
  for (const auto cell : std::views::split(line, separator))
    cells.push_back(trimmed({cell.begin(), cell.end()}));
  if (separator == ' ') std::erase(cells, "");
  return cells;
}

std::optional<uint64_t> number_in(std::string_view text) {
  uint64_t number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  return failure == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// Blank lines, psql's rule and its count of rows, and the remarks under a row of
// `lotus-miner sectors list`.
bool holds_no_row(std::string_view line) {
  line = trimmed(line);
  return line.find_first_not_of("-+,;|\t \"") == std::string_view::npos ||
         line.ends_with(" rows)") || line == "(1 row)" || line.starts_with("Error:") ||
         line.starts_with("RecoveryTimeout:");
}

// Where a table has each value.
struct Columns {
  char separator = ',';
  size_t count = 0;
  size_t number = 0;
  std::optional<size_t> miner;
  std::optional<size_t> comm_r;
  std::optional<size_t> is_on_chain;

  static std::optional<Columns> of_header(std::string_view line) {
    const char separator = separator_of(line);
    std::vector<std::string> names;
    for (const std::string_view cell : cells_of(line, separator)) {
      names.push_back(to_lower(cell));
      std::erase_if(names.back(), [](char letter) { return letter == ' ' || letter == '_'; });
    }
    const auto place_of = [&](const Cells& wanted) -> std::optional<size_t> {
      const auto name = std::ranges::find_first_of(names, wanted);
      if (name == names.end()) return std::nullopt;
      return name - names.begin();
    };
    const auto number = place_of({"sectornumber", "sectornum", "id"});
    if (!number) return std::nullopt;
    return Columns{separator,
                   names.size(),
                   *number,
                   place_of({"spid"}),
                   place_of({"sealedcid", "cursealedcid"}),
                   place_of({"onchain"})};
  }

  // With no header, only a number alone or a number and its CID can have one meaning.
  static std::optional<Columns> of_first_row(std::string_view line) {
    Columns columns{separator_of(line)};
    const Cells cells = cells_of(line, columns.separator);
    if (cells.empty() || !number_in(cells[0])) return std::nullopt;
    columns.count = cells.size();
    if (cells.size() == 1) return columns;
    if (!cells[1].starts_with(kSealedCidStart))
      throw bad_input("the list needs its header line, to say which column is which");
    columns.comm_r = 1;
    return columns;
  }

  std::optional<ExpectedSector> read(std::string_view line) const {
    const Cells cells = cells_of(line, separator);
    // Such as from a comma within a number. Spaces also occur within the later cells of a table.
    if (separator != ' ' && cells.size() > count && !cells.back().empty())
      throw bad_input("it has {} columns, not {}", cells.size(), count);
    const auto cell = [&](size_t place) {
      if (place >= cells.size()) throw bad_input("it has no column {}", place + 1);
      return cells[place];
    };
    const std::optional<uint64_t> sector = number_in(cell(number));
    if (!sector) throw bad_input("{} is not a sector's number", quote(cell(number)));
    if (is_on_chain && to_lower(cell(*is_on_chain)) == "no") return std::nullopt;
    ExpectedSector expected{.number = *sector};
    if (miner) expected.miner = miner_number(cell(*miner));
    if (comm_r) expected.comm_r = commitment_in_cid(cell(*comm_r), "its sealed CID");
    return expected;
  }
};

}  // namespace

std::vector<ExpectedSector> read_expected_sectors(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) throw bad_input("it must be text in UTF-8");
  std::vector<ExpectedSector> sectors;
  std::optional<Columns> columns;
  size_t line_number = 0;
  for (const auto letters : std::views::split(without_bom(text), '\n')) {
    const std::string_view line(letters.begin(), letters.end());
    in_context(fmt::format("line {}", ++line_number), [&] {
      if (holds_no_row(line)) return;
      if (const auto named = Columns::of_header(line)) {
        columns = named;
        return;
      }
      if (!columns) columns = Columns::of_first_row(line);
      // Until the table begins, any line but a sector's is a title.
      if (!columns && line.find(kSealedCidStart) != std::string_view::npos)
        throw bad_input("no header line above it names a column \"Sector Number\"");
      if (const auto sector = columns ? columns->read(line) : std::nullopt)
        sectors.push_back(*sector);
    });
  }
  if (sectors.empty())
    throw bad_input("it lists no sector: give it what `lotus state sectors MINER` prints");
  return sectors;
}

uint64_t miner_number(std::string_view address) {
  const bool has_prefix = address.starts_with("f0") || address.starts_with("t0");
  const std::optional<uint64_t> number = number_in(address.substr(has_prefix ? 2 : 0));
  if (!number) throw bad_input("{} is not a miner's address, such as f01000", quote(address));
  return *number;
}

}  // namespace grotto::sectors
