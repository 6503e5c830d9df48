#include "src/runtime/settings/profile_format.hpp"

#include <algorithm>
#include <charconv>
#include <climits>
#include <map>
#include <set>
#include <utility>

#include "src/runtime/base/text.hpp"
#include "tegula/errors.hpp"

namespace tegula::runtime {
namespace {

constexpr int format_version = 1;

/// Smaller tiles would make millions of tasks.
constexpr Index most_tiles_per_side = 256;

using Words = std::vector<std::string>;

/// Of one line, without its comment.
Words words_of(const std::string& line) {
  std::string plain = line.substr(0, line.find('#'));
  constexpr std::string_view no_break_space = "\xC2\xA0";
  for (std::size_t at = 0; (at = plain.find(no_break_space, at)) != std::string::npos;) {
    plain[at] = plain[at + 1] = ' ';
  }
  std::istringstream in(plain);
  in.imbue(std::locale::classic());
  Words words;
  for (std::string word; in >> word;) words.push_back(word);
  return words;
}

std::string joined(const Words& words) {
  std::string all;
  for (const std::string& word : words) all += (all.empty() ? "" : " ") + word;
  return all;
}

/// The hardware as it reads back from a file. The order of the GPUs does not matter.
Hardware normalized(Hardware hardware) {
  for (std::string& gpu : hardware.gpus) gpu = joined(words_of(gpu));
  std::sort(hardware.gpus.begin(), hardware.gpus.end());
  hardware.cpu = joined(words_of(hardware.cpu));
  return hardware;
}

std::string describe(const Hardware& hardware) {
  if (hardware.gpus.empty()) {
    return text(hardware.cpus, hardware.cpus == 1 ? " worker on " : " workers on ", hardware.cpu);
  }
  std::map<std::string, int> counts;
  for (const std::string& gpu : hardware.gpus) ++counts[gpu];
  std::string all;
  for (const auto& [name, count] : counts) all += text(all.empty() ? "" : " and ", count, " x ", name);
  return all;
}

struct Line {
  int number = 0;
  std::string key;
  Words values;
};

class Parser {
 public:
  Parser(std::string file, const Capabilities& starpu) : file_(std::move(file)), starpu_(starpu) {}

  Profile parse(std::string_view content, const Hardware& hardware) {
    const std::vector<Line> lines = split(content);
    if (lines.empty()) throw Error(file_ + ": it is empty");
    line_ = lines.front();
    read_version();

    // Looked for first, since a line that was cut short would give a misleading cause.
    const auto end = std::ranges::find(lines, "end", &Line::key);
    line_ = lines.back();
    if (end == lines.end()) refuse("it is truncated: the last line should be 'end'");
    if (end + 1 != lines.end() || !end->values.empty()) refuse("there is text after 'end'");

    for (auto line = lines.begin() + 1; line != end; ++line) {
      line_ = *line;
      read_entry();
    }
    line_ = *end;
    require(normalized(hardware));
    return profile_;
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    throw Error(text(file_, ":", line_.number, ": ", cause));
  }

  /// The lines that have any words. They may end in LF, CRLF or CR.
  std::vector<Line> split(std::string_view content) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (content.starts_with(byte_order_mark)) content.remove_prefix(byte_order_mark.size());
    std::vector<Line> lines;
    for (line_.number = 1; !content.empty(); ++line_.number) {
      const std::string line(content.substr(0, content.find_first_of("\r\n")));
      content.remove_prefix(line.size());
      if (!content.empty()) content.remove_prefix(content.starts_with("\r\n") ? 2 : 1);
      if (std::ranges::any_of(line, [](unsigned char c) { return c < ' ' && c != '\t'; })) {
        refuse("it is binary or UTF-16, not plain text");
      }
      const Words words = words_of(line);
      if (!words.empty()) lines.push_back({line_.number, words.front(), {words.begin() + 1, words.end()}});
    }
    return lines;
  }

  void read_version() const {
    if (line_.key != "tegula-profile") refuse("it is not a profile, which starts with 'tegula-profile'");
    const Index version = number("the format version", only_value(), 1, INT_MAX);
    if (version > format_version) {
      refuse(text("it has format version ", version, ", but this release reads up to ", format_version));
    }
  }

  void read_entry() {
    const std::string& key = line_.key;
    if (key == "gpu" || key == "cpu" || key == "cpus") {
      read_hardware();
    } else if (key == "scheduler") {
      if (!starpu_.has_scheduler(only_value())) refuse(text("the scheduler '", only_value(), "' is unknown"));
      profile_.scheduler = only_value();
    } else if (key == "streams") {
      profile_.streams = static_cast<int>(number("'streams'", only_value(), 1, max_streams));
    } else if (key == "tile") {
      return read_tile();
    } else {
      refuse(text("'", key, "' is not one of gpu, cpu, cpus, scheduler, streams, tile"));
    }
    if (key != "gpu") require_new(key);
  }

  void read_hardware() {
    if (hardware_line_ == 0) hardware_line_ = line_.number;
    if (line_.values.empty()) refuse(text("'", line_.key, "' has no value"));
    if (line_.key == "gpu") made_for_.gpus.push_back(joined(line_.values));
    if (line_.key == "cpu") made_for_.cpu = joined(line_.values);
    if (line_.key == "cpus") made_for_.cpus = static_cast<int>(number("'cpus'", only_value(), 1, INT_MAX));
  }

  void read_tile() {
    const Words& values = line_.values;
    if (values.size() != 5)
      refuse("'tile' takes a factorization, a precision, a memory, an order and a size");
    require_among("the factorization", values[0], {"cholesky", "lu"});
    require_among("the precision", values[1], {"s", "d", "c", "z"});
    require_among("the memory", values[2], {"host", "device"});
    const Index n = number("the order", values[3], 1, INT_MAX);
    const Index least = (n - 1) / most_tiles_per_side + 1;
    const Index size = values[4] == "automatic" ? 0 : number("the tile size", values[4], least, INT_MAX);
    require_new(text("tile ", values[0], " ", values[1], " ", values[2], " ", n));
    profile_.tiles.push_back({values[0] == "lu" ? Factorization::lu : Factorization::cholesky, values[1][0],
                              values[2] == "device", n, size});
  }

  void require(const Hardware& hardware) {
    if (!made_for_.gpus.empty()) {
      made_for_ = {made_for_.gpus};
    } else if (made_for_.cpu.empty() || made_for_.cpus == 0) {
      refuse("it names no machine: that takes 'gpu', or both 'cpu' and 'cpus'");
    }
    line_.number = hardware_line_;
    if (normalized(made_for_) != hardware) {
      refuse(text("it was made for ", describe(made_for_), ", not for ", describe(hardware)));
    }
  }

  void require_new(const std::string& setting) {
    if (!seen_.insert(setting).second) refuse(text("'", setting, "' is given twice"));
  }

  void require_among(const char* what, const std::string& word, const Words& legal) const {
    if (std::ranges::count(legal, word) == 0)
      refuse(text(what, " is '", word, "', not one of ", joined(legal)));
  }

  const std::string& only_value() const {
    if (line_.values.size() != 1)
      refuse(text("'", line_.key, "' takes one value, not ", line_.values.size()));
    return line_.values.front();
  }

  Index number(const char* what, const std::string& word, Index least, Index most) const {
    Index value = 0;
    const char* const end = word.data() + word.size();
    const auto parsed = std::from_chars(word.data(), end, value);
    if (parsed.ec != std::errc() || parsed.ptr != end || value < least || value > most) {
      refuse(text(what, " is '", word, "', not a whole number from ", least, " to ", most));
    }
    return value;
  }

  std::string file_;
  Capabilities starpu_;
  Line line_;  ///< the one that is being read
  std::set<std::string> seen_;
  Profile profile_;
  Hardware made_for_;
  int hardware_line_ = 0;
};

}  // namespace

std::string format_profile(const Profile& profile, const Hardware& hardware) {
  const Hardware named = normalized(hardware);
  std::string all = text("tegula-profile ", format_version, "\n\n# The workers that it is for.\n");
  for (const std::string& gpu : named.gpus) all += text("gpu ", gpu, "\n");
  if (named.gpus.empty()) all += text("cpu ", named.cpu, "\ncpus ", named.cpus, "\n");
  if (profile.scheduler || profile.streams) all += "\n";
  if (profile.scheduler) all += text("scheduler ", *profile.scheduler, "\n");
  if (profile.streams) all += text("streams ", *profile.streams, "\n");
  if (!profile.tiles.empty()) all += "\n# factorization, precision, memory, order, tile size\n";
  for (const TunedTile& tile : profile.tiles) {
    all += text("tile ", tile.factorization == Factorization::lu ? "lu " : "cholesky ", tile.precision,
                tile.on_device ? " device " : " host ", tile.n, " ",
                tile.tile == 0 ? "automatic" : text(tile.tile), "\n");
  }
  return all + "\nend\n";
}

Profile parse_profile(std::string_view content, const std::string& file, const Hardware& hardware,
                      const Capabilities& starpu) {
  return Parser(file, starpu).parse(content, hardware);
}

}  // namespace tegula::runtime
