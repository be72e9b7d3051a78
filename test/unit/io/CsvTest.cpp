//===- CsvTest.cpp - Reading .csv -----------------------------------------===//

#include "test/unit/io/Fixture.h"

namespace ingot::io {
namespace {

using namespace std::string_literals;
using Csv = FileTest;

/// The type and the values, or else the error.
std::string read(const std::string &text, const std::string &pick = "",
                 std::optional<size_t> rank = std::nullopt) {
  try {
    HostArray array =
        readArray(writeFile("t.csv", text) + pick, INGOT_CSR, rank);
    return concat(typeOf(array), " ", join(numbers(array.values)));
  } catch (const Error &error) {
    return error.what();
  }
}

TEST_F(Csv, GivesOneTableForEverySpelling) {
  for (const char *text : {
           "1.5,-2\n3,40\n",
           "1.5,-2\r\n3,40",
           "1.5,-2\r3,40\r",
           "1.5,-2\r\r\n3,40\r\r\n",
           "1,5;-2\n3;40\n",
           "1.5;-2\n3;40\n",
           "1,5\t-2\n3\t4,0E+01\n",
           "1.5,\t-2\n3,\t40\n",
           " 1.5 , \u22122\n+3,40\u00A0\n",
           "\"1,5\",\"-2\"\n\"3\", \"40\"\n",
           "\xEF\xBB\xBF\x31.5,-2\n3,40\n",
           "x,y\n1.5,-2\n3,40\n",
           "Temp\xE9rature;2nd\n1,5;-2\n3;40\n",
           "\"a, \"\"b\"\"\",\"c\nd\"\n1.5,-2\n3,40\n",
           "# any, number, of, words\n1.5,-2\n3,40\n",
           "Report; 2024\nYear,2024\n\nx,y\nm,s\n1.5,-2\n3,40\n",
           "Results, 2024;\n;\nx;y\n1,5;-2\n3;40\n",
           "2024-01-05\n1.5,-2\n3,40\n",
           ",\n1.5,-2\n\n3,40\n \n,\n",
           ",x,y,\n,1.5,-2,\n,3,40,\n",
           "sep=;\n1,5;-2\n3;40\n",
       })
    EXPECT_EQ(read(text), "f64[2, 2] 1.5, -2, 3, 40") << text;
}

TEST_F(Csv, ReadsUtf16InEitherByteOrder) {
  EXPECT_EQ(read("\xFF\xFE\xE9\0\n\0\x37\0"s, ":\u00E9"), "i64[1] 7");
  EXPECT_EQ(read("\xFE\xFF\0\x37\0\t\0\x38"s), "i64[1, 2] 7, 8");
  EXPECT_EQ(read("\xFF\xFE\x37\0\x38"s),
            "t.csv: the UTF-16 text is damaged or cut off at byte 4");
  EXPECT_THAT(read("7\0\n\0"s), HasSubstr("UTF-16 with no byte-order mark"));
}

TEST_F(Csv, TakesItsTypeFromTheSpelling) {
  EXPECT_EQ(read("1\n2\n"), "i64[2] 1, 2");
  EXPECT_EQ(read("-0\n2.0\nNaN\n-inf\n"), "f64[4] -0, 2, nan, -inf");
  EXPECT_EQ(read("1,2,3\n"), "i64[1, 3] 1, 2, 3");
  EXPECT_THAT(read("1\n9223372036854775808\n"),
              HasSubstr("t.csv:2: expected a number in column 1, found "
                        "'9223372036854775808'; it is too large for i64"));
}

TEST_F(Csv, FitsADeclaredRank) {
  EXPECT_EQ(read("1\n2\n", "", 2), "i64[2, 1] 1, 2");
  EXPECT_EQ(read("1,2,3\n", "", 1), "i64[3] 1, 2, 3");
  EXPECT_EQ(read("7\n", "", 0), "i64 7");
  EXPECT_EQ(read("1;2\n3;4\n", "", 1), "i64[2, 2] 1, 2, 3, 4");
}

TEST_F(Csv, PicksAColumnByName) {
  std::string text = "y\nname,y,\"2\"\" z\",2019\n\"a, b\",1,0.5,3\nc,2,,4\n";
  EXPECT_EQ(read(text, ":y"), "i64[2] 1, 2");
  EXPECT_EQ(read(text, ":2019"), "i64[2] 3, 4");
  EXPECT_THAT(read(text, ":2\" z"), HasSubstr("t.csv:4: the cell in column"));
  EXPECT_EQ(read("# t,y\n0,0.5\n", ":t"), "i64[1] 0");
  EXPECT_EQ(read("x,y\na,1\n", ":z"),
            "t.csv:1: there is no column 'z'; the header has 'x', 'y'");
  EXPECT_EQ(read("a,1\nb,2\n", ":1"),
            "t.csv: there is no column '1': the file has no header");
  EXPECT_THAT(read("x,x\n1,2\n", ":x"), HasSubstr("several columns"));
  EXPECT_EQ(read("x,y\n1,5,2\n", ":y"),
            "t.csv:2: the row has 3 cells, but the header on line 1 has 2");
  EXPECT_EQ(read("x,y\n", ":y"), "t.csv:1: no rows follow the header");
}

TEST_F(Csv, NamesTheLineOfAnEmptyCell) {
  EXPECT_EQ(read("\"x\n\",y\n1,2\n3,\n"),
            "t.csv:4: the cell in column 'y' is empty; write a number or nan");
  EXPECT_THAT(read(",2\n3,4\n"), HasSubstr(":1: the cell in column 1 is"));
  EXPECT_THAT(read("1,\n3,4\n"), HasSubstr(":1: the cell in column 2 is"));
  EXPECT_THAT(read("x\n\"\"\n1\n"), HasSubstr(":2: the cell in column 'x' is"));
  EXPECT_THAT(read("x,y\n1,\n"), HasSubstr(":2: the cell in column 'y' is"));
  EXPECT_THAT(read("a,b\n1,2\n\n,\n3,4\n"),
              HasSubstr(":4: all of the row's cells"));
  EXPECT_THAT(read("1\n\n3\n"), HasSubstr(":2: the line is empty"));
}

TEST_F(Csv, DoesNotTakeFaultyDataForAHeader) {
  EXPECT_THAT(read("1,x\n3,4\n"), HasSubstr(":1: expected a number"));
  EXPECT_THAT(read("1O.5\n3\n"), HasSubstr(":1: expected a number"));
  EXPECT_EQ(read("about 1.5\n3\n"),
            "t.csv:1: expected a number in column 1, found 'about 1.5'; if the "
            "line is a title or a header, start it with '# '");
  EXPECT_THAT(read("\uFF11\n3\n"), HasSubstr("found '\uFF11'"));
  EXPECT_THAT(read("1\n\x1B\xE9\u009B\n"), HasSubstr("found '?\?\?\?'"));
  EXPECT_THAT(read("$1,$2\n3,4\n"), HasSubstr(":1: expected a number"));
  EXPECT_THAT(read("x,y\nNA,NA\n3,4\n"),
              HasSubstr(":2: expected a number in column 'x', found 'NA'; "
                        "write a missing value as nan"));
  EXPECT_THAT(read("x,y\n1,2\nx,y\n3,4\n"), HasSubstr(":3: expected a number"));
  EXPECT_THAT(read("x,y\na,2\n"), HasSubstr("with FILE:NAME"));
}

TEST_F(Csv, RefusesWhatIsNoTable) {
  EXPECT_EQ(read("\n,\n"), "t.csv: the file is empty");
  EXPECT_THAT(read("x,y\n"), HasSubstr("found only text such as 'x,y'"));
  EXPECT_EQ(read("1,2,3\n4,5\n"),
            "t.csv:2: the row '4,5' has 2 cells, but line 1 has 3");
  EXPECT_THAT(read("1 2\n3 4\n"),
              HasSubstr("only commas, semicolons and tabs"));
  EXPECT_THAT(read("x,y\n1,5,2,5\n"),
              HasSubstr(":1: the header names 2 columns, but the rows fill 4"));
  EXPECT_THAT(read("1.5,\"2\n3,4\n"), HasSubstr("found '\"2'"));
}

TEST_F(Csv, AsksWhetherACommaSeparates) {
  for (const char *text : {"\n1,5\n2,25\n", "x\n1,5\n2,25\n", "3\n1,5\n"})
    EXPECT_THAT(read(text), HasSubstr(":2: '1,5' may be two numbers")) << text;
  EXPECT_EQ(read("sep=,\n1,5\n"), "i64[1, 2] 1, 5");
  EXPECT_EQ(read("x,y\n1,5\n"), "i64[1, 2] 1, 5");
  EXPECT_EQ(read("1,5\n", "", 2), "i64[1, 2] 1, 5");
  EXPECT_EQ(read("sep=;\n1,5\n"), "f64[1] 1.5");
  EXPECT_EQ(read("1,5\n", "", 1), "f64[1] 1.5");
  EXPECT_EQ(read("x\n1,5\n", ":x"), "f64[1] 1.5");
  EXPECT_EQ(read("x\n1,5\n3\n"), "f64[2] 1.5, 3");
}

TEST_F(Csv, AsksWhetherAMarkGroupsThousands) {
  EXPECT_EQ(read("1;2\n1.234;5\n"),
            "t.csv:2: the '.' in '1.234' may mark decimals or thousands; write "
            "1.2340 for decimals, or save without thousands separators");
  EXPECT_THAT(read("\"1,234\",5\n"), HasSubstr("decimals or thousands"));
  EXPECT_THAT(read("1,234\t5\n"), HasSubstr("decimals or thousands"));
  EXPECT_EQ(read("1.234;0.125\n"), "f64[1, 2] 1.234, 0.125");
  EXPECT_EQ(read("1,234;5\n"), "f64[1, 2] 1.234, 5");
  EXPECT_THAT(read("1.234;1\n2,5;1\n"),
              HasSubstr(":2: '2,5' and '1.234' on line 1 disagree"));
  EXPECT_THAT(read("1.234,5;1\n"), HasSubstr("without thousands separators"));
}

TEST_F(Csv, AsksWhetherNumbersAreLabels) {
  EXPECT_THAT(read(",x\n0,0.5\n"), HasSubstr(":1: column 1 has no name"));
  EXPECT_THAT(read("x,y\na,1\nTotal,1\n", ":y"),
              HasSubstr(":3: the row 'Total,1' may be data or a total"));
  EXPECT_THAT(read("0,1\n0.5,2.5\n"), HasSubstr("may be a header or data"));
  EXPECT_EQ(read("0,1,2\n3,4,5\n"), "i64[2, 3] 0, 1, 2, 3, 4, 5");
}

} // namespace
} // namespace ingot::io
