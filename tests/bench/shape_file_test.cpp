#include <doctest/doctest.h>

#include <random>
#include <sstream>

#include "tools/bench/fields.h"
#include "tools/bench/shape_file.h"
#include "tools/bench/shapes.h"

namespace fastgemm::bench {
namespace {

std::string parsed(const std::string& text) {
  std::istringstream file(text);
  std::ostringstream summary;
  try {
    for (const Shape& shape : read_shapes(file).shapes) {
      summary << shape.group << " " << shape.op() << " " << shape.m << " " << shape.n << " "
              << shape.k << " " << shape.batch << ";";
    }
  } catch (const InputError& error) {
    return error.what();
  }
  return summary.str();
}

TEST_CASE("shape files are read as people save them") {
  for (const char* text :
       {"group,transa,transb,m,n,k\nbig,T,N,1,2,3\n",
        "\xef\xbb\xbfGroup;TransA;TransB;M;N;K\r\n\r\nbig;t;n;1;2;3\r\n;;;;;\r\n",
        "My shapes\r\rk\tn\tm\ttransa\tgroup\r 3 \t2\t1\tT\t\"big\""}) {
    CHECK(parsed(text) == "big TN 1 2 3 1;");
  }
  CHECK(parsed("group,m,n,k,batch\n\"a,\"\"b\",4,5,6,7") == "a,\"b NN 4 5 6 7;");
  CHECK(parsed("group,m,n,k\n12\" tiles,4,5,6") == "12\" tiles NN 4 5 6 1;");
  CHECK(parsed("Trans A,trans_b,m,n,k,Batch size,note\nT,C,4,5,6,7,x") == "shapes TT 4 5 6 7;");
}

TEST_CASE("a bad shape file is refused with the line and the value") {
  CHECK(parsed("m,n,k\n1,2,3\n1,1.024,3").starts_with("line 3: n is \"1.024\""));
  CHECK(parsed("m,n,k\n1,2").starts_with("line 2: k is \"\""));
  CHECK(parsed("m,n,k\n1,2,99999999999").starts_with("line 2: k is"));
  CHECK(parsed("m,n,k,transa\n1,2,3,X").starts_with("line 2: transa is \"X\""));
  CHECK(parsed("1,2,3") == "no line names the columns m, n and k");
  CHECK(parsed("m,n,k\n1,024,2,3").starts_with("line 2: it has more fields than the header"));
  CHECK(parsed("m,n,k,M\n1,2,3,4") == "line 1: two columns are named m");
}

TEST_CASE("a column named B is the batch, and a numeric column that is ignored is named") {
  CHECK(parsed("B,M,N,K\n8,1,2,3") == "shapes NN 1 2 3 8;");
  CHECK(parsed("B,M,N,K\nweights,1,2,3") == "shapes NN 1 2 3 1;");
  CHECK(parsed("B,M,N,K,batch\n8,1,2,3,4") == "shapes NN 1 2 3 4;");
  std::istringstream file("m,n,k,Count,op,note,B\n1,2,3,5,TN,x,2");
  CHECK(read_shapes(file).notes == std::vector<std::string>{"the column \"Count\" is ignored",
                                                            "the column \"op\" is ignored"});
}

TEST_CASE("what spreadsheets add is read, or refused with its true cause") {
  for (const char* text : {"m,n,k\n1024.0,1.024E+03,1e3", "m;n;k\n1024,00;1,024000E+03;1000",
                           "transa,m,n,k\n,(rows),(columns),-\nN,1024,1024,1000\nTotal,,,",
                           "group,transa,m,n,k\nshapes,N,1024,1024,1000\nTotal,,1024,1024,1000"}) {
    CHECK(parsed(text) == "shapes NN 1024 1024 1000 1;");
  }
  CHECK(parsed("transa,m,n,k\nT,1,2,3\nk,m,n\n6,4,5") == "shapes TN 1 2 3 1;shapes NN 4 5 6 1;");
  CHECK(parsed("m,n,k\n1.000,2,3").ends_with("may mark thousands or a fraction"));
  CHECK(parsed("m,n,k\n1.02E+03,2,3").ends_with("may have rounded it"));
  CHECK(parsed("m,n,k\n1024.5,2,3").starts_with("line 2: m is \"1024.5\""));
}

TEST_CASE("a spreadsheet's error is refused in any cell, though it starts like a comment") {
  for (const std::string error : {"#DIV/0!", "#N/A", "#NAME?", "#REF!", "#WERT!", "#NV", "#####"}) {
    const auto with_error = [&](std::string text) {
      for (std::size_t at = 0; (at = text.find('@')) != std::string::npos;)
        text.replace(at, 1, error);
      return text;
    };
    const auto names = [&](const char* text, const char* message) {
      return parsed(with_error(text)).starts_with(with_error(message));
    };
    CHECK(names("M,N,K,batch\n1,2,3,4\n@,32,16,4", "line 3: m is \"@\""));
    // A row of nothing but # is a rule across the page.
    CHECK(names("m;n;k\n@;@;@\n1;2;3", "line 2: m is \"@\"") == (error != "#####"));
    CHECK(names("batch,m,n,k\n@,1,2,3\n4,1,2,3", "line 2: batch is \"@\""));
    CHECK(names("B,M,N,K\n8,1,2,3\n@,1,2,3", "line 3: batch is \"@\""));
    CHECK(parsed(with_error("note,m,n,k\n@,1,2,3")) == "shapes NN 1 2 3 1;");
  }
  for (const std::string comment :
       {"#4,5,6", "# 4,5,6", "#m,n,k", "#N,T,4", "#SLOW!", "###,,", "## large, slow", "#why?,4"}) {
    CHECK(parsed("m,n,k\n" + comment + "\n1,2,3") == "shapes NN 1 2 3 1;");
  }
}

TEST_CASE("the library's log is a shape file") {
  const std::string log =
      "fastgemm: cblas_sgemm f32 row-major NT m=1 n=2 k=3 batch=1 kernel=host\n"
      "fastgemm: sgemm_ f32 col-major TN m=2 n=1 k=3 batch=1 gpu=0 kernel=host\n"
      "fastgemm: sgemm_ f32 col-major NN m=0 n=1 k=3 batch=1 kernel=host\n";
  CHECK(parsed("epoch 1\n" + log) == "shapes TN 2 1 3 1;");
  CHECK(parsed("m,n,k\n4,5,6\n" + log) == "shapes NN 4 5 6 1;shapes TN 2 1 3 1;");
}

TEST_CASE("only the column fastgemm_data chooses the data") {
  std::istringstream file("m,n,k,data,Fastgemm data\n1,2,3,MNIST,Mixed:7\n1,2,3,one_hot,");
  const std::vector<Shape> shapes = read_shapes(file).shapes;
  CHECK(to_string(shapes.at(0).data) == "mixed:7");
  CHECK(to_string(shapes.at(1).data) == "normal");
  CHECK(parsed("m,n,k,data,data\n1,2,3,a,b") == "shapes NN 1 2 3 1;");
  CHECK(parsed("m,n,k,fastgemm_data\n1,2,3,x").starts_with("line 2: fastgemm_data is \"x\""));
  CHECK(parsed("m,n,k,fastgemm_data\n1,2,3,mixed:1:2").ends_with("a name or mixed:SEED"));
}

TEST_CASE("the limits on shapes and files are exact") {
  CHECK(parsed("m,n,k\n2147483647,1,1") == "shapes NN 2147483647 1 1 1;");
  CHECK(parsed("m,n,k\n2147483648,1,1").starts_with("line 2: m is"));
  CHECK(parsed("m,n,k,batch\n1,1024,1024,1048576") == "shapes NN 1 1024 1024 1048576;");
  CHECK(parsed("m,n,k,batch\n1,1024,1024,1048577").starts_with("line 2: A, B and C may each"));

  std::string rows = "m,n,k\n";
  for (int i = 0; i < 10000; ++i) rows += "1,2,3\n";
  CHECK(parsed(rows).ends_with("1 2 3 1;"));
  CHECK(parsed(rows + "1,2,3") == "line 10002: a file may have at most 10000 shapes");

  std::string padded = "m,n,k\n1,2,3";
  padded.resize(1 << 20, ' ');
  CHECK(parsed(padded) == "shapes NN 1 2 3 1;");
  CHECK(parsed(padded + " ") == "a shape file may have at most 1 MiB");
}

TEST_CASE("a seed always gives the same shapes") {
  const std::vector<Shape> shapes = random_shapes(7, 200);
  CHECK(to_string(shapes.front()) == "3136x3056x3008:TN");
  CHECK(to_string(shapes.back()) == "56x4375x910:NT");
}

TEST_CASE("a damaged shape file gives valid shapes or a message") {
  std::mt19937 random(5);
  for (int trial = 0; trial < 20000; ++trial) {
    std::string text = "group,transa,transb,m,n,k\n\"x\",N,T,10,20,30\ny,T,N,4,5,6\n";
    for (int edit = 0; edit < 3; ++edit)
      text[random() % text.size()] = "\",;\n\r-09 kT\xff"[random() % 13];
    const std::string result = parsed(text);
    REQUIRE_FALSE(result.empty());
    REQUIRE((!result.ends_with(" 1;") || result.find(" 0 ") == std::string::npos));
  }
}

}  // namespace
}  // namespace fastgemm::bench
