// SPDX-License-Identifier: GPL-2.0
class Shop {
	static void save() { System.out.write(new byte[1], 0, 1); }
	static void checkout() { for (int i = 0; i < 1000; i++) save(); }
	public static void main(String[] words) { for (;;) checkout(); }
}
