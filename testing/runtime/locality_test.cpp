// Which cores the workers get: those that the process was granted, and of these the nearest to a GPU.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "src/runtime/device/host.hpp"
#include "testing/runtime/process.hpp"
#include "testing/runtime/workload.hpp"

namespace tegula::test {
namespace {

using runtime::Topology;

// As CUDA writes them.
constexpr const char* first_gpu = "0000:1B:00.0";
constexpr const char* second_gpu = "0000:9D:00.0";
constexpr const char* shared_gpu = "0000:E1:00.0";

/// hwloc's XML for two sockets of four cores, of which core c has the logical CPUs c and c + 8. Each socket
/// has a GPU, and a third is as far from both. `granted` has a bit for each CPU that the process may use.
std::string two_sockets(unsigned granted) {
  std::ostringstream xml;
  const auto open = [&](const char* type, int index, unsigned cpus, unsigned nodes) -> std::ostream& {
    xml << "<object type=\"" << type << "\" os_index=\"" << std::dec << index << '"' << std::hex;
    for (const char* kind : {" ", " complete_"}) {
      xml << kind << "cpuset=\"0x" << cpus << '"' << kind << "nodeset=\"0x" << nodes << '"';
    }
    return xml;
  };
  const auto gpu = [&](const char* bus_id) {
    xml << R"(<object type="PCIDev" pci_busid=")" << bus_id
        << R"(" pci_type="0302 [10de:2330] [10de:16c1] a1"/>)" << '\n';
  };
  xml << "<?xml version=\"1.0\"?>\n<topology version=\"2.0\">\n";
  open("Machine", 0, 0xffff, 3) << " allowed_cpuset=\"0x" << granted << "\" allowed_nodeset=\"0x3\">\n";
  for (const int socket : {0, 1}) {
    const unsigned node = 1U << socket;
    open("Package", socket, 0x0f0fU << 4 * socket, node) << ">\n";
    open("NUMANode", socket, 0x0f0fU << 4 * socket, node) << "/>\n";
    for (int core = 4 * socket; core < 4 * socket + 4; ++core) {
      open("Core", core, 0x0101U << core, node) << ">\n";
      for (const int cpu : {core, core + 8}) open("PU", cpu, 1U << cpu, node) << "/>\n";
      xml << "</object>\n";
    }
    gpu(socket == 0 ? first_gpu : second_gpu);
    xml << "</object>\n";
  }
  gpu(shared_gpu);
  xml << "</object>\n</topology>\n";
  return xml.str();
}

Topology described(unsigned granted) {
  const TemporaryFolder folder;
  std::ofstream(folder / "node.xml") << two_sockets(granted);
  setenv("HWLOC_XMLFILE", (folder / "node.xml").c_str(), 1);
  setenv("HWLOC_THISSYSTEM", "0", 1);  // or this process's binding would count
  Topology loaded(Topology::With::pci);
  unsetenv("HWLOC_XMLFILE");
  unsetenv("HWLOC_THISSYSTEM");
  return loaded;
}

TEST(Locality, AGpuGetsTheCpusOfItsSocket) {
  in_fresh_process(cpu_only(), [] {
    const Topology node = described(0xffff);
    EXPECT_EQ(node.numa_nodes(), 2);
    EXPECT_EQ(node.granted_cores(), 8);
    EXPECT_EQ(node.granted_cpus_near(first_gpu), "0-3,8-11");
    EXPECT_EQ(node.granted_cpus_near(second_gpu), "4-7,12-15");
    EXPECT_EQ(node.granted_cpus_near(shared_gpu), "");
    for (const char* unknown : {"0000:77:00.0", "", "gpu"}) EXPECT_EQ(node.granted_cpus_near(unknown), "");
  });
}

TEST(Locality, OnlyGrantedCpusCountAndTooFewAreNone) {
  in_fresh_process(cpu_only(), [] {
    const Topology uneven = described(0x0c7c);
    EXPECT_EQ(uneven.granted_cores(), 5);
    EXPECT_EQ(uneven.granted_cpus_near(first_gpu), "2-3,10-11");
    EXPECT_EQ(uneven.granted_cpus_near(second_gpu), "") << "it has only three";

    const Topology one_socket = described(0x0f0f);
    EXPECT_EQ(one_socket.granted_cores(), 4);
    EXPECT_EQ(one_socket.granted_cpus_near(first_gpu), "") << "all are equally near";
    EXPECT_EQ(one_socket.granted_cpus_near(second_gpu), "");
  });
}

TEST(Locality, AThreadIsBoundToAListAndBack) {
  in_fresh_process(cpu_only({{"OMP_PROC_BIND", std::nullopt}}), [] {
    const std::vector<int> granted = allowed_cores();
    if (granted.size() < 2) GTEST_SKIP() << "needs two cores";
    const Topology node;
    node.bind_to(std::to_string(granted.back()));
    EXPECT_THAT(allowed_cores(), ::testing::ElementsAre(granted.back()));
    node.bind_to_granted_cores();
    EXPECT_EQ(allowed_cores(), granted);
  });
}

TEST(Locality, AProcessOnOneCoreStartsOneWorker) {
  as_child([] {
    const std::vector<int> granted = allowed_cores();
    EXPECT_TRUE(solves());
    EXPECT_EQ(machine().cpus, 1);
    EXPECT_THAT(cores_of_all_threads(), ::testing::Each(granted));
  });
  Child(cpu_only({{"TEGULA_TILE", "16"}}), {allowed_cores().back()}).finish();
}

}  // namespace
}  // namespace tegula::test
