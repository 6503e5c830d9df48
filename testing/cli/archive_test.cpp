#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <fstream>
#include <random>
#include <thread>

#include "testing/cli/harness.hpp"

namespace tegula::cli {
namespace {

using Members = std::vector<std::pair<std::string, std::string>>;

/// A name that ends in a slash is a folder.
std::string pack(const char* format, const char* filter, const Members& members, const char* options = "") {
  std::string bytes;
  archive* const writer = archive_write_new();
  EXPECT_EQ(archive_write_set_format_by_name(writer, format), ARCHIVE_OK);
  if (filter != nullptr) archive_write_add_filter_by_name(writer, filter);
  EXPECT_EQ(archive_write_set_options(writer, options), ARCHIVE_OK);
  archive_write_set_bytes_in_last_block(writer, 1);
  const auto append = [](archive*, void* text, const void* data, std::size_t size) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  archive_write_open(writer, &bytes, nullptr, append, nullptr);
  for (const auto& [name, data] : members) {
    archive_entry* const entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_mode(entry, name.ends_with('/') ? AE_IFDIR : AE_IFREG);
    archive_entry_set_size(entry, std::ssize(data));
    EXPECT_EQ(archive_write_header(writer, entry), ARCHIVE_OK);
    archive_write_data(writer, data.data(), data.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes;
}

std::string compress(const char* filter, const std::string& data) {
  return pack("raw", filter, {{"data", data}});
}

/// A table of one column that compresses poorly.
std::string random_column(int rows) {
  std::mt19937_64 random(3);  // NOLINT(cert-*): the test must repeat
  std::string text;
  for (int i = 0; i < rows; ++i) text += fmt::format("{}\n", random());
  return text;
}

class Archive : public ScratchTest {
 protected:
  const Rows matrix = {{4, 1}, {2, 3}};
  const std::string matrix_text = array_text(matrix);
};

TEST_F(Archive, ReadsEveryCompressionWhateverTheName) {
  for (const char* filter : {"gzip", "bzip2", "xz", "zstd"}) {
    EXPECT_EQ(read_rows(save("a.mtx", compress(filter, matrix_text))), matrix) << filter;
    EXPECT_EQ(read_rows(save("a", compress(filter, "4,1\n") + compress(filter, "2,3\n"))), matrix) << filter;
    EXPECT_EQ(read_rows(save("a", pack("ustar", filter, {{"a.mtx", matrix_text}}))), matrix) << filter;
    EXPECT_EQ(read_rows(save("a", pack("zip", nullptr, {{"a.mtx.x", compress(filter, matrix_text)}}))),
              matrix)
        << filter;
    EXPECT_THAT(refusal(save("a", compress(filter, ""))), HasSubstr("the file is empty")) << filter;
  }
  EXPECT_EQ(read_rows(save("padded.gz", compress("gzip", matrix_text) + std::string(600000, '\0'))), matrix);
  EXPECT_EQ(read_rows(save("twice.gz", compress("gzip", compress("gzip", matrix_text)))), matrix);
  for (const char* options : {"zip64", "compression=store", "zip64,compression=store"}) {
    EXPECT_EQ(read_rows(save("a.zip", pack("zip", nullptr, {{"a.mtx", matrix_text}}, options))), matrix)
        << options;
  }
}

TEST_F(Archive, ReadsGzipFilesOfManyParts) {
  const std::string text = random_column(100000);
  std::string parts;
  for (std::size_t at = 0; at < text.size(); at += 65280) parts += compress("gzip", text.substr(at, 65280));
  EXPECT_EQ(read_rows(save("a.gz", parts + compress("gzip", ""))), read_rows(save("a", text)));
}

TEST_F(Archive, ReadsWhatSavezCompressedWrites) {
  const std::string digits =
      "504b030414000000080000002100180a07fe4a0000008400000005001400412e6e70790100100084000000000000004a0000"
      "00000000009bec17ea1b10c9c850c650ad9e925a9c5ca46ea5a05e9369a8aea3a09e965f54529498179f5f94920a12774bcc"
      "294e058a17672416a402f91a463a0a469a3a0ab50a64032e1646266600504b0102140314000000080000002100180a07fe4a"
      "00000084000000050000000000000000000000800100000000412e6e7079504b050600000000010001003300000081000000"
      "0000";
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2)
    bytes += static_cast<char>(std::stoi(digits.substr(at, 2), nullptr, 16));
  EXPECT_EQ(read_rows(save("a.npz", bytes)), matrix);
  EXPECT_EQ(read_rows(path("a.npz:A")), matrix);
}

TEST_F(Archive, TakesTheMatrixAndItsRightHandSidesFromSuiteSparse) {
  const std::string bytes = pack("ustar", "gzip",
                                 {{"m/", ""},
                                  {"m/m_b.mtx", array_text({{6}, {8}})},
                                  {"m/m_coord.mtx", array_text({{1}})},
                                  {"m/m.mtx", matrix_text},
                                  {"m/m_names.txt", "a\nb\n"}});
  const std::string file = save("m.tar.gz", bytes);
  EXPECT_EQ(read_rows(file), matrix);
  EXPECT_THAT(tegula({"solve", file}).err, HasSubstr("give '" + file + ":m/m_b.mtx' as B"));
  for (const std::string& b : {file, file + ":m/m_b.mtx", file + ":m_b"}) {
    ASSERT_EQ(tegula({"solve", "/dev/stdin", b, "-o", path("x.txt")}, bytes).status, 0);
    EXPECT_EQ(contents(path("x.txt")), "1.0\n2.0\n");
  }
  EXPECT_THAT(tegula({"eig", file, file}).err, HasSubstr("name B's member"));
}

TEST_F(Archive, PassesOverNotesAndHiddenFiles) {
  const Members members = {
      {"README.txt", "1\n"}, {"d/", ""}, {"d/a.csv", "4,1\n2,3\n"}, {"__MACOSX/d/._a.csv", "x"}};
  EXPECT_EQ(read_rows(save("a.zip", pack("zip", nullptr, members))), matrix);
}

TEST_F(Archive, ListsItsMembersIfItLeavesAChoice) {
  const Members members = {
      {"p/a.mtx", matrix_text}, {"q/a.mtx", array_text({{5}})}, {"b.txt", "7\n"}, {"\033[2J.txt", "8\n"}};
  for (const char* format : {"gnutar", "zip"}) {
    const std::string file = save("at 12:30", pack(format, nullptr, members));
    EXPECT_THAT(refusal(file), AllOf(HasSubstr("holds 4 files"), HasSubstr("as in '" + file + ":p/a.mtx'"),
                                     HasSubstr("\n  p/a.mtx\n  q/a.mtx\n  b.txt\n  \\x1b[2J.txt")));
    EXPECT_EQ(read_rows(file + ":p/a.mtx"), matrix);
    EXPECT_EQ(read_rows(file + ":b"), Rows{{7}});
    EXPECT_EQ(read_rows(file + ":\\x1b[2J.txt"), Rows{{8}});
    EXPECT_THAT(refusal(file + ":a.mtx"), HasSubstr("several members are called 'a.mtx'"));
    EXPECT_THAT(refusal(file + ":c"), AllOf(HasSubstr("has no member 'c'"), HasSubstr("\n  b.txt")));
  }
  EXPECT_THAT(refusal(save("a.mtx", matrix_text) + ":a"), HasSubstr("is no archive"));
}

TEST_F(Archive, KeepsNamesThatAreNotAscii) {
  std::string bytes = pack("zip", nullptr, {{"b", "5\n"}, {"grxx", "7\n"}});
  const std::size_t name = bytes.find("grxx");
  bytes.replace(name, 4, "gr\u00f6");
  bytes[name - 23] |= 8;  // the flag in the member's header that says UTF-8
  EXPECT_EQ(read_rows(save("a.zip", bytes) + ":gr\u00f6"), Rows{{7}});
}

TEST_F(Archive, SaysWhatElseItHolds) {
  const auto refuse = [&](const Members& members) {
    return refusal(save("a", pack("zip", nullptr, members)));
  };
  EXPECT_THAT(refuse({{"d/", ""}}), HasSubstr("holds no file"));
  EXPECT_THAT(refuse({{"[Content_Types].xml", "x"}, {"xl/workbook.xml", "x"}}), HasSubstr("save it as CSV"));
  EXPECT_THAT(refuse({{"format.npy", "x"}, {"shape.npy", "x"}, {"data.npy", "x"}}),
              HasSubstr("scipy.io.mmwrite"));
  EXPECT_THAT(refuse({{"b.csv", "1\nx\n"}}), HasSubstr("a:b.csv:2: 'x'"));
}

TEST_F(Archive, NeverTakesATruncatedOrDamagedFileForOtherNumbers) {
  const std::string text = random_column(40);
  const Rows rows = read_rows(save("a", text));
  const Members members = {{"a.txt", text}};
  for (const std::string& bytes :
       {compress("gzip", text), compress("bzip2", text), compress("xz", text), pack("ustar", "gzip", members),
        pack("zip", nullptr, members), pack("zip", nullptr, members, "compression=store")}) {
    EXPECT_THAT(refusal(save("a", bytes.substr(0, bytes.size() / 2))), HasSubstr("truncated or damaged"));
    for (std::size_t at = 0; at < bytes.size(); at += 3) {
      std::string flipped = bytes;
      flipped[at] ^= 1;
      for (const std::string& damaged : {flipped, bytes.substr(0, at)}) {
        if (refusal(save("a", damaged)) != "accepted") continue;
        EXPECT_EQ(read_rows(path("a")), rows) << bytes.substr(0, 2) << " at " << at;
      }
    }
  }
  const std::string zstd = compress("zstd", text);
  EXPECT_THAT(refusal(save("a", zstd.substr(0, zstd.size() / 2))), HasSubstr("truncated or damaged"));
}

TEST_F(Archive, FindsAChangedDigitInAGzipFile) {
  for (const char* format : {"raw", "ustar"}) {
    std::string bytes = pack(format, "gzip", {{"a.txt", "1234 5\n"}}, "gzip:compression-level=0");
    bytes.replace(bytes.find("1234 5"), 1, "7");
    EXPECT_THAT(refusal(save("a.gz", bytes)), HasSubstr("its gzip checksum is wrong")) << format;
  }
}

TEST_F(Archive, ReadsALongTableAndArchiveFromAPipe) {
  const std::string text = random_column(50000);
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  for (const std::string& bytes : {text, pack("zip", nullptr, {{"a.txt", text}})}) {
    const std::jthread writer([&] { std::ofstream(path("pipe"), std::ios::binary) << bytes; });
    EXPECT_EQ(read_rows(path("pipe")), read_rows(save("a", text)));
  }
}

TEST_F(Archive, RefusesABombWithoutUnpackingIt) {
  const auto bomb = [&](const std::string& start, char filling) {
    std::string bytes = compress("zstd", start);
    const std::string part = compress("zstd", std::string(std::size_t{1} << 24, filling));
    for (int i = 0; i < 4096; ++i) bytes += part;  // 64 GiB
    return save("bomb", bytes);
  };
  EXPECT_THAT(refusal(bomb(matrix_text, ' ')), HasSubstr("the line is longer than 16.0 MiB"));
  EXPECT_THAT(tegula({"svd", bomb("%%MatrixMarket matrix array real general\n9000000 9000000\n", '\n')}).err,
              HasSubstr("of memory, but only"));
}

}  // namespace
}  // namespace tegula::cli
