// The addon only asks whether this header exists, which tells the SDK of macOS 15 from older ones.
#pragma once
