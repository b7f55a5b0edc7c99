package driver

import (
	"github.com/shaderbuild/shaderbuild/internal/base/native"
	"github.com/shaderbuild/shaderbuild/internal/base/vulkan"
)

// The values of VkStructureType.
const (
	shaderModuleCreateInfo      = 16
	shaderStageCreateInfo       = 18
	vertexInputState            = 19
	inputAssemblyState          = 20
	tessellationState           = 21
	viewportState               = 22
	rasterizationState          = 23
	multisampleState            = 24
	depthStencilState           = 25
	colorBlendState             = 26
	dynamicState                = 27
	graphicsPipelineCreateInfo  = 28
	computePipelineCreateInfo   = 29
	pipelineLayoutCreateInfo    = 30
	setLayoutCreateInfo         = 32
	renderPassCreateInfo        = 38
	vulkan11Features            = 49
	vulkan12Features            = 51
	vulkan13Features            = 53
	vulkan14Features            = 55
	deviceFeatures2             = 1000059000
	deviceProperties2           = 1000059001
	rayPipelineCreateInfo       = 1000150015
	rayShaderGroupCreateInfo    = 1000150016
	driverProperties            = 1000196000
	pipelineInfo                = 1000269001
	executableProperties        = 1000269002
	executableInfo              = 1000269003
	executableStatistic         = 1000269004
	mutableDescriptorCreateInfo = 1000351002
)

// text reads a string that a structure holds.
func text(v *vulkan.API, chars *[256]byte) string { return native.String(vulkan.Pin(v, chars)) }
