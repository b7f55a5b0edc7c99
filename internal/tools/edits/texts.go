package edits

var (
	spaces   = []string{" ", "\t", "    ", "\n", "\n\n", "\n        ", "\r\n"}
	comments = []string{
		"/**/", "/* c */", " /* c */ ", "// c\n", "/*\n*/", " //------------------\n", "/** \\param d */", "//< d\n", "/// d\n",
		"// é\n", "// it's\n", "/* \" */", "/*\n#version 100\n*/", "// #pragma once\n", "// __LINE__ ??!\n",
	}
	oddities = []string{
		"\\\n", "\\\n", "\\\n\n", "\\ \n", " // c \\\n", " // c \\\n//\n", " // c \\ \n", "/* \\\n */", "/* *\\\n/ */", "/* /* */", "// ??/\n",
		"\f", "\u00a0", "\r", "/\\\n/ c\n",
	}
	directives = []string{
		"#line 7\n", "#line 7 \"other.h\"\n", "#\n", "#undef UNUSED\n", "#undef __UNUSED\n", "#define __GUARD_H__\n", "#define GL_MINE\n",
		"#define TOUCHING+1\n", "#define SPLIT\\\n1\n", "#define LONG 1ul\n", "#define HALF 1.0hf\n", "#define DOUBLE 1.0lf\n", "#define OCTAL 017\n",
		"#define JOIN(a, b) a##b\n", "#define QUOTE(a) #a\n", "#define TWO \\\n 2\n", "#define TEXT \"a\"\n", "#define M M\n",
		"#ifndef GUARD_A\n#define GUARD_B\n#endif\n", "#if 0\ndon't\n#endif\n", "#if 0\n\"open\n#endif\n", "#if UNKNOWN\n#endif\n", "#if 0\n#else extra\n#endif\n",
		"#if M\n#warning careful\n#endif\n", "#if M\n#error stop\n#endif\n", "#if M\n#define __ODD\n#endif\n",
		"#include \"macros.h\"\n", "#include \"once.h\"\n", "#pragma once\n", "#pragma unknown\n", "#pragma message(\"hello\")\n",
		"#pragma pack_matrix(row_major)\n", "#pragma warning(disable : 30081)\n", "#pragma region a\n", "#pragma optimize(off)\n",
		"#pragma use_storage_buffer\n", "#pragma use_ vulkan_memory_model\n", "#pragma use_vulkan_memory_model\n",
		"#pragma dxc diagnostic ignored \"-Wempty-body\"\n", "#pragma dxc diagnostic warning \"-Wdocumentation\"\n",
		"#extension GL_ARB_gpu_shader_int64 : warn\n", "#extension GL_EXT_debug_printf : enable\n", "#extension GL_NONE_such : enable\n",
		"#language slang 2026\n", "#version 450\n",
	}
	versions = []string{
		"#version 450\n", "#version 460 core\n", "// c\n#version 450\n", "#version 450 // c\n", "#version 450 //---------------\n", "#version 410\n",
		"#version 310 es\nprecision highp float;\n", "#version 410\n#extension GL_ARB_shading_language_420pack : warn\n",
	}
)

const join = "#undef CAT\n#define CAT(a, b) a##b\n"

// families are sets of passages that a cut-off could take for one another. An @ parts the header from the statements.
var families = [][]string{
	{"@", "@x += 1;", "#define ONE 1@x += ONE;", "#define ONE (M + 1)@x += ONE;", "@\n#if M\nx += 1;\n#else\nx += 1;\n#endif", "@\n#if M\nx += 1;\n#endif"},
	// Line numbers
	{"@x += __LINE__;", "@\nx += __LINE__;", "#define HERE __LINE__@x += HERE;", "@x += __LI\\\nNE__;", "@x += __COUNTER__;", "@\n#if __LINE__ > 10\nx++;\n#endif"},
	{join + "@x += CAT(__LI, NE__);", join + "@\n\nx += CAT(__LI, NE__);", join + "@x += CAT(_, _LINE__);", join + "#define LATE(a) a##E__@x += LATE(__LIN);", join + "@CAT(x, ) += 1;"},
	// Pragmas
	{
		"#define ORDER row_major\n#pragma pack_matrix(ORDER)@", "#define ORDER column_major\n#pragma pack_matrix(ORDER)@",
		"#if M\n#define ORDER row_major\n#else\n#define ORDER column_major\n#endif\n#pragma pack_matrix(ORDER)@",
		"#pragma pack_matrix(row_major)@", "#define row_major column_major\n#pragma pack_matrix(row_major)@", "#pragma pack_matrix(column_major)@",
	},
	{
		"#define ORDER row_major\n_Pragma(\"pack_matrix(ORDER)\")@", "#define ORDER column_major\n_Pragma(\"pack_matrix(ORDER)\")@",
		join + "#define ORDER row_major\nCAT(_Pra, gma)(\"pack_matrix(ORDER)\")@", join + "#define ORDER column_major\nCAT(_Pra, gma)(\"pack_matrix(ORDER)\")@",
	},
	{"#pragma warning(disable : 30081)@x = 1.5;", "#pragma dxc diagnostic ignored \"-Wliteral-conversion\"@x = 1.5;", "@x = 1.5;", "#define CUT 1.5@x = CUT;"},
	{"#include \"once.h\"\n#include \"once.h\"@x += ONCE;", "#include \"once.h\"@x += ONCE;", "#include \"once.h\"\n#include \"macros.h\"@x += ONCE;"},
	// Macros that differ between the preprocessor and a compile
	{"@\n#if __has_builtin(sin)\nx = 1;\n#else\nx = 30;\n#endif", "@\n#if __has_builtin(sin)\nx = 1;\n#else\nx = 40;\n#endif", "@\n#if __has_builtin(sin)\nx = 20;\n#else\nx = 30;\n#endif"},
	{"@\n#ifdef GL_FRAGMENT_SHADER\nx = 100;\n#endif", "@\n#ifdef GL_FRAGMENT_SHADER\nx = 200;\n#endif", "@\n#ifndef GL_VERTEX_SHADER\nx = 300;\n#endif", "@"},
	{join + "@\n#if CAT(GL, _FRAGMENT_SHADER)\nx = 100;\n#endif", join + "@\n#if CAT(GL, _FRAGMENT_SHADER)\nx = 200;\n#endif"},
	// Warnings that go by layout
	{"@for (; x < 4; x++);\n    y++;", "@for (; x < 4; x++);\n        y++;", "@while (x++ < 4);\n    y++;", "@while (x++ < 4);\n        y++;"},
	{join + "@CAT(wh, ile) (x++ < 4);\n    y++;", join + "@CAT(wh, ile) (x++ < 4);\n        y++;", join + "@CAT(f, or) (; x < 4; x++);\n    y++;", join + "@CAT(f, or) (; x < 4; x++);\n        y++;"},
	{"#define LOOP for (; x < 4; x++)@LOOP;\n    y++;", "#define LOOP for (; x < 4; x++)@LOOP;\n        y++;", "#define LOOP(c) while (c)@LOOP(x++ < 4);\n    y++;"},
	{"@if (x > 0);", "@if (x > 0)\n;", "@if (x > 0) /*\n*/;", "#define NONE@if (x > 0) NONE;", "#define NOTHING ;@if (x > 0) NOTHING", "@do { x++; } while (x < 4);\n        y++;"},
	{"@x =+ y;", "@x =+y;", "@x = + y;", "#define PLUS +@x =PLUS y;"},
	// Warnings that macros silence
	{"@if (x > 0 && y > 0 || x < -5) y++;", "#define OR ||@if (x > 0 && y > 0 OR x < -5) y++;", "#define ALL(a) a@if (ALL(x > 0 && y > 0 || x < -5)) y++;"},
	{
		"#define OR ||@\n#if M\nif (x > 0 && y > 0 OR x < -5) y++;\n#else\nif (x > 0 && y > 0 || x < -5) y++;\n#endif",
		"#define OR ||@if (\n#if M\nx > 0 && y > 0 OR x < -5\n#else\nx > 0 && y > 0 || x < -5\n#endif\n) y++;",
		"@\n#if M\nx += int(1.f);\n#endif\n#if !M\nx += int(1 . f);\n#endif",
		"#if M\nstruct S { int a; }\nstruct T { int b; };\n#else\nstruct S { int a; } struct T { int b; };\n#endif@",
		"@\n#if M\nx += int(2ul);\n#endif", "@x += int(2ul);",
	},
	{"@if (x == x) y++;", "#define X x@if (X == x) y++;", "#define x x@if (x == x) y++;", "#if M\n#define x x\n#endif@if (x == x) y++;"},
	{"@if (u < 0) y++;", "#define ZERO 0@if (u < ZERO) y++;", "#define ZERO 0@\n#if M\nif (u < ZERO) y++;\n#else\nif (u < 0) y++;\n#endif"},
	{"@x + 1;", "#define DROP(a) a@DROP(x + 1);", "#define DROP(a) x + 1@DROP(x + 1);", "#if M\n#define DROP(a) x + 1\n#else\n#define DROP(a) a\n#endif@DROP(x + 1);"},
	{"@if ((x == 1)) y++;", "#define IS(a) (a == 1)@if (IS(x)) y++;"},
	// Spelling that the preprocessor does not print
	{"@x += int(1.f);", "@x += int(1 . f);", "#define N 1@x += int(N.f);", "#define N 1.f@x += int(N);"},
	{"struct S { int a; }\nstruct T { int b; };@", "struct S { int a; } struct T { int b; };@", "struct S { int a; };\nstruct T { int b; };@", "#define GAP\nstruct S { int a; }\nGAP struct T { int b; };@"},
	{"struct K { static const int k = 2; };@x = (K::k) - y;", "struct K { static const int k = 2; };@x = (K::k) -y;"},
	{"@x = 1 \"a\";", "@x = 1;", "#define IGNORE(a)@x = 1; IGNORE(1ul)", "#define IGNORE(a)@x = 1; IGNORE(1)"},
	{join + "@int CAT(a, b\nc) = 1;", join + "@int CAT(a, b\n c) = 1;"},
	{
		"#extension GL_EXT_debug_printf : enable\n#define QUOTE(a) #a@debugPrintfEXT(QUOTE(a\nb));",
		"#extension GL_EXT_debug_printf : enable\n#define QUOTE(a) #a@debugPrintfEXT(QUOTE(a\n  b));",
		"#extension GL_EXT_debug_printf : enable@debugPrintfEXT(\"a\\nb\");", "#extension GL_EXT_debug_printf : enable@debugPrintfEXT(\"a\\n\\n b\");",
	},
	// Warnings, which have lines
	{"@x = int(1.5);", "\n[unheard_of] float odd() { return 1; }@", "#define __ODD@", "\n#define __ODD@", "[unheard_of] float odd() { return 1; }@", "int cut() { return 1.5; }@x += cut();", "#define CUT x = 1.5@CUT;"},
}
